"""Sentence vectors from a Hugging Face model, through ONNX Runtime.

They are those of sentence-transformers. A model that asks for more than is built in is refused.
"""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from skstruct._core.extras import require
from skstruct._core.ragged import batches, offsets_of

_TOKENS_PER_CALL = 512  # with more, the layers' results outgrow the processor's cache
_USUAL_LIMIT = 512
_NO_LIMIT = 10**6  # tokenizers that have none write a huge number
_POOLS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len": lambda tokens: tokens.sum(axis=0) / len(tokens) ** 0.5,
    "max": lambda tokens: tokens.max(axis=0),
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
}
# These number their positions from 2.
_LATE_STARTERS = ("roberta", "xlm-roberta", "camembert", "mpnet")
# How ONNX names a file of weights: the key, then the length of the name.
_WEIGHTS_FILE = re.compile(rb"\n\x08location\x12([\x01-\x7f])(?=(\w[ -~]*))")
_ADVICE = (
    "It needs tokenizer.json and onnx/model.onnx, as 'Xenova/all-MiniLM-L6-v2' has. Check the name "
    "and the connection, or pass a folder with those files. For any other model, pass a loaded "
    "SentenceTransformer."
)


class _Files:
    """The files of a model, in a folder or on the Hub."""

    def __init__(self, source: str | Path) -> None:
        self.source = source

    def find(self, name: str) -> Path | None:
        """Return a file, or None if the model has none. A failure to reach it is an error."""
        from huggingface_hub import constants, errors, hf_hub_download, try_to_load_from_cache

        folder = Path(self.source).expanduser()
        if folder.is_dir() or not isinstance(self.source, str):
            return folder / name if (folder / name).is_file() else None
        try:
            return Path(hf_hub_download(self.source, name))
        except errors.LocalEntryNotFoundError as error:  # the Hub's own "no" is the next case
            status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
            is_known_absent = try_to_load_from_cache(self.source, name) is not None
            if status == 404 or is_known_absent or constants.HF_HUB_OFFLINE:
                return None
            raise OSError(f"{name} could not be fetched ({status or 'no connection'})") from error
        except errors.EntryNotFoundError:
            return None

    def get(self, *names: str) -> str:
        """Return the first of these names that the model has."""
        for name in names:
            if self.find(name):
                return name
        raise FileNotFoundError(f"{names[0]} was not found")

    def settings(self, name: str) -> Any:
        path = self.find(name)
        return json.loads(path.read_text(encoding="utf-8")) if path else {}

    def network(self) -> str:
        """Fetch the network with the files that hold its weights, and return its path."""
        name = self.get("onnx/model.onnx", "model.onnx")
        path = self.find(name)
        assert path is not None
        found = {
            rest[: size[0]].decode() for size, rest in _WEIGHTS_FILE.findall(path.read_bytes())
        }
        for weights in found:
            self.get(str(PurePosixPath(name).with_name(weights)))
        return str(path)


class PretrainedModel:
    """A model that is named as on the Hugging Face Hub, or by its folder.

    With `truncates`, it reads only the start of a long text, as it did for stored formats 1 and 2.
    """

    def __init__(self, source: str | Path, truncates: bool = False) -> None:
        require("embeddings", "huggingface_hub", "onnxruntime", "tokenizers")
        try:
            self._load(_Files(source), truncates)
        except Exception as error:  # these libraries share no base class of errors
            raise OSError(
                f"embedder={str(source)!r} could not be loaded: {str(error).rstrip('.')}. {_ADVICE}"
            ) from error

    def _load(self, files: _Files, truncates: bool) -> None:
        import onnxruntime
        import tokenizers

        description = files.settings(files.get("tokenizer.json"))
        own, truncation = files.settings("sentence_bert_config.json"), None
        self.prompt, self.lowers, self.normalizes, self.first_position = "", False, True, 0
        self.limit = own.get("max_seq_length")
        if truncates:
            usual = {"direction": "Right", "strategy": "LongestFirst", "stride": 0}
            truncation = description.get("truncation") or usual | {"max_length": _USUAL_LIMIT}
            self.limit = truncation["max_length"] = self.limit or truncation["max_length"]
            self.pool = _read_pooling(files.settings("1_Pooling/config.json"))
        else:
            self.lowers = bool(own.get("do_lower_case"))
            self._read_modules(files)
        # These are set in its description, which every version of the library reads alike.
        description |= {"truncation": truncation, "padding": None}
        tokenizer: Any = tokenizers.Tokenizer.from_str(json.dumps(description))
        self.tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        options = onnxruntime.SessionOptions()
        threads = os.environ.get("OMP_NUM_THREADS", "")  # joblib sets it in its workers
        options.intra_op_num_threads = int(threads) if threads.isdigit() else 0
        self.session = onnxruntime.InferenceSession(
            files.network(), options, providers=["CPUExecutionProvider"]
        )
        self.inputs = [entry.name for entry in self.session.get_inputs()]
        if unknown := set(self.inputs) - set(self._feed([[0]])):
            raise ValueError(f"its network has the input {min(unknown)!r}, which is not built in")

    def _read_modules(self, files: _Files) -> None:
        """Read what sentence-transformers does before the network and after it."""
        modules = {m["type"].rpartition(".")[2]: m["path"] for m in files.settings("modules.json")}
        if others := set(modules) - {"Transformer", "Pooling", "Normalize"}:
            raise ValueError(f"it has a {min(others)} layer, which is not built in")
        self.normalizes = "Normalize" in modules or not modules
        name = f"{modules.get('Pooling', '1_Pooling')}/config.json"
        pooling = files.settings(files.get(name) if "Pooling" in modules else name)
        network = files.settings("config.json")
        is_causal = any(kind.endswith("CausalLM") for kind in network.get("architectures") or ())
        self.pool = _read_pooling(pooling, "lasttoken" if is_causal else "mean")

        general = files.settings("config_sentence_transformers.json")
        if default := general.get("default_prompt_name"):
            self.prompt = general["prompts"][default]
        if self.prompt and not pooling.get("include_prompt", True):
            raise ValueError("it pools without its prompt, which is not built in")

        self.first_position = 2 * (network.get("model_type") in _LATE_STARTERS)
        limits = (
            files.settings("tokenizer_config.json").get("model_max_length") or 0,
            network.get("max_position_embeddings", 0) - self.first_position,
        )
        given = (int(limit) for limit in limits if 0 < limit < _NO_LIMIT)
        self.limit = self.limit or min(given, default=_USUAL_LIMIT)

    def encode(self, texts: list[str]) -> np.ndarray:
        """Return a vector for each text. That of a long one is the mean of its pieces' vectors."""
        pieces = list(map(self._tokenize, texts))
        rows = [row for own in pieces for row in own]
        sizes = np.array(list(map(len, rows)), dtype=np.float32)[:, None]
        parts = batches(offsets_of(map(len, rows)), _TOKENS_PER_CALL)
        vectors = np.concatenate([self._run(rows[first:stop]) for first, stop in parts])
        firsts = offsets_of(map(len, pieces))[:-1]
        vectors = np.add.reduceat(vectors * sizes, firsts) / np.add.reduceat(sizes, firsts)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors / np.where(lengths > 0, lengths, 1) if self.normalizes else vectors

    def _tokenize(self, text: str) -> list[list[int]]:
        """Return the tokens of a text, in halves and halves of those until they fit the model."""
        whole = self.prompt + text
        (encoding,) = self.tokenizer.encode_batch([whole.lower() if self.lowers else whole])
        if len(encoding.ids) <= self.limit or len(text) < 2:
            return [list(encoding.ids)[: self.limit] or [0]]
        middle = len(text) // 2
        cut = text.rfind(" ", middle // 2, middle) + 1 or middle
        return self._tokenize(text[:cut].rstrip()) + self._tokenize(text[cut:])

    def _feed(self, rows: list[list[int]]) -> dict[str, np.ndarray]:
        sizes = np.array(list(map(len, rows)))
        places = np.tile(np.arange(sizes.max(), dtype=np.int64), (len(rows), 1))
        is_token, ids = places < sizes[:, None], np.zeros_like(places)
        ids[is_token] = np.concatenate(rows)
        return {
            "input_ids": ids,
            "attention_mask": is_token.astype(np.int64),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": places + self.first_position,
        }

    def _run(self, rows: list[list[int]]) -> np.ndarray:
        if "attention_mask" not in self.inputs and len(rows) > 1:  # padding would count
            return np.concatenate([self._run([row]) for row in rows])
        feed = self._feed(rows)
        vectors = self.session.run(None, {name: feed[name] for name in self.inputs})[0]
        if vectors.ndim == 2:  # the network pools by itself
            return np.asarray(vectors)
        return np.array([self.pool(tokens[: len(row)]) for tokens, row in zip(vectors, rows)])


def _read_pooling(
    settings: dict[str, Any], default: str = "mean"
) -> Callable[[np.ndarray], np.ndarray]:
    """Return what makes one vector of those of a text's tokens."""
    # Older releases of sentence-transformers write a flag for each mode, newer ones its name.
    flags = [key for key, is_on in settings.items() if key.startswith("pooling_mode_") and is_on]
    modes = "+".join(np.atleast_1d(settings.get("pooling_mode") or flags or default))
    mode = re.sub("pooling_mode_|_tokens?", "", modes)
    if mode not in _POOLS:
        raise ValueError(f"it pools by {mode!r}, which is not built in")
    return _POOLS[mode]
