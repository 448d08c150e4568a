"""Where each corpus is published, and fetching it with its checksums."""

import hashlib
import os
import uuid
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.error import URLError
from urllib.request import urlopen

from skstruct._core.warn import warn
from skstruct.exceptions import DownloadWarning

DataHome = str | os.PathLike[str] | None

HOST = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 30.0
ATTEMPTS = 3


class Source(NamedTuple):
    """A folder at a pinned commit of a public repository, and the SHA-256 of its files."""

    folder: str
    checksums: dict[str, str]


SOURCES = {
    "wikicities": Source(
        "gguex/SemSim_AutoCor/a75a2b4bd1967de6449378571bea8610c9da2df7/corpora/cities",
        {
            "wikicities.text": ("cc4f49fcc7faf95e07ff1a173a1845c26e561040a2cc5e50b3937b07df48bd6c"),
            "wikicities.segmenttitles": (
                "b3964d0c47f206dfa0f451158153e6d72cd348d23c343abf4b353df491c94cff"
            ),
        },
    ),
    "wikielements": Source(
        "gguex/SemSim_AutoCor/a75a2b4bd1967de6449378571bea8610c9da2df7/corpora/elements",
        {
            "wikielements.text": (
                "4adc6a8ba1261170318150ce99acd4883c0ca3975018ca8d16a1accb2b8b486f"
            ),
            "wikielements.segmenttitles": (
                "9845f53ec225e5deb52c0f3caa1f0f03c2160f3034e3b9c4a251c207c92619b6"
            ),
        },
    ),
    "brent": Source(
        "kamperh/dpdp_aernn/41092253a3819783aaf036d253ed83a065e128f3/data",
        {
            "br-phono.txt": "82832accdb599f75bf109c059aca3e8bc7163e8cb72cdafe022bf1d41c4642d0",
        },
    ),
    "ud_chinese": Source(
        "UniversalDependencies/UD_Chinese-GSDSimp/eb3aed31ebb170897405ee5cd1db83a1a0b11864",
        {
            "zh_gsdsimp-ud-dev.conllu": (
                "342a2969df6d6d08bdc25dbc067c93c86ab3099bb054a9921ae7067cbc2c53ad"
            ),
            "zh_gsdsimp-ud-test.conllu": (
                "573f59b799b499a920d2d5bdc0e3c1dbd7bcacf86bdece4334ecbd03e21b6150"
            ),
        },
    ),
    "ud_english": Source(
        "UniversalDependencies/UD_English-EWT/15d613d8447b3478787d4c278730a1e48a945efb",
        {
            "en_ewt-ud-dev.conllu": (
                "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6"
            ),
            "en_ewt-ud-test.conllu": (
                "e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd"
            ),
        },
    ),
    "alice": Source(
        "GITenberg/Alice-s-Adventures-in-Wonderland_11/7f18748e114b994d5d9454d5793581bc0b9cf9d7",
        {
            "11.txt": "0f9ea0b148d553177962a25edd2f56d36342c22576a3253a127b4fbeffa5687d",
        },
    ),
    "mocap6": Source(
        "bnpy/bnpy/ffc2242427451aa6a61dcac1473c47577a5ade6f/bnpy/datasets/mocap6",
        {
            "sensor_data_per_tstep.csv": (
                "d5c3feaa8898dd673ddca1878afef25fde9b0c5fa628c0dc8abbb7834a617568"
            ),
            "actions_per_tstep.csv": (
                "7dc8c35237ccc3b45d86ce976f5a38edddedc1fd88eab3957832e0a9be8410d8"
            ),
        },
    ),
}


def read_files(corpus: str, data_home: DataHome, download_if_missing: bool) -> list[str]:
    """Return the text of each file of a corpus, downloading any that is absent or damaged."""
    folder = _resolve_home(data_home) / corpus
    source = SOURCES[corpus]
    for name, checksum in source.checksums.items():
        path = folder / name
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == checksum:
            continue
        if not download_if_missing:
            if path.is_file():
                raise OSError(f"{path} has the wrong checksum, and download_if_missing is False.")
            raise FileNotFoundError(f"{path} is missing, and download_if_missing is False.")
        if path.is_file():
            warn(
                f"{path} has the wrong SHA256 checksum, so skstruct is re-downloading it.",
                DownloadWarning,
            )
        _store(_download(f"{HOST}/{source.folder}/{name}", checksum, path), path)
    return [(folder / name).read_text(encoding="utf-8-sig") for name in source.checksums]


def _download(url: str, checksum: str, path: Path) -> bytes:
    # scikit-learn's `fetch_file` has no time-out, and writes files that only their owner can read.
    for _ in range(ATTEMPTS):
        try:
            with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
                content = response.read()
        except (OSError, HTTPException) as error:
            fault = str(error)
            continue
        if hashlib.sha256(content).hexdigest() == checksum:
            return content
        fault = "it has the wrong checksum"
    raise URLError(f"Cannot download {url}: {fault}. If you have that file, save it as {path}.")


def _store(content: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _resolve_home(data_home: DataHome) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(data_home or os.environ.get("SKSTRUCT_DATA") or cache / "skstruct").expanduser()
