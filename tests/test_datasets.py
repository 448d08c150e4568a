import functools
import hashlib
import http.server
import re
import threading
from pathlib import Path
from urllib.error import URLError

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from skstruct import datasets
from skstruct.datasets import _download

UTTERANCES = b"yu want tu\nlUk D*z\n"


@pytest.fixture
def served_file(tmp_path, monkeypatch):
    """The file that a local server offers in place of the Brent corpus."""
    path = tmp_path / "served" / "folder" / "br-phono.txt"
    path.parent.mkdir(parents=True)
    path.write_bytes(UTTERANCES)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=path.parents[1])
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        source = _download.Source("folder", {path.name: hashlib.sha256(UTTERANCES).hexdigest()})
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(_download, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setitem(_download.SOURCES, "brent", source)
        yield path
        server.shutdown()


def test_a_corpus_is_downloaded_once(served_file, tmp_path):
    first = datasets.fetch_brent(data_home=tmp_path / "home")
    served_file.unlink()
    X, y = datasets.fetch_brent(data_home=tmp_path / "home", return_X_y=True)
    assert first.data == X == ["yuwanttu", "lUkD*z"]
    assert y.tolist() == [["yu", "want", "tu"], ["lUk", "D*z"]]


@pytest.mark.parametrize("content", [UTTERANCES[:7], b"<html>Sign in</html>", b""])
def test_a_truncated_or_wrong_download_is_refused_and_not_kept(served_file, tmp_path, content):
    served_file.write_bytes(content)
    with pytest.raises(OSError, match="checksum"):
        datasets.fetch_brent(data_home=tmp_path / "home")
    assert not list((tmp_path / "home").glob("*/*"))


def test_a_missing_download_says_where_to_put_the_file(served_file, tmp_path):
    served_file.unlink()
    with pytest.raises(URLError, match="404") as caught:
        datasets.fetch_brent(data_home=tmp_path / "home")
    path = Path(re.search(r"save it as (.*)\.", str(caught.value))[1])
    path.parent.mkdir(parents=True)
    path.write_bytes(UTTERANCES)
    assert len(datasets.fetch_brent(data_home=tmp_path / "home").data) == 2


@pytest.mark.parametrize("fault", ["hangs up", "stalls"])
def test_a_broken_connection_is_tried_again(served_file, tmp_path, monkeypatch, fault):
    answer, requests = http.server.SimpleHTTPRequestHandler.do_GET, []

    def fail_once(handler):
        requests.append(handler.path)
        if len(requests) > 1:
            answer(handler)
        elif fault == "stalls":
            handler.rfile.read()  # until the client gives up

    monkeypatch.setattr(http.server.SimpleHTTPRequestHandler, "do_GET", fail_once)
    monkeypatch.setattr(_download, "TIMEOUT_SECONDS", 1.0)
    assert len(datasets.fetch_brent(data_home=tmp_path / "home").data) == 2
    assert len(requests) > 1


def test_a_download_is_as_readable_as_any_new_file(served_file, tmp_path):
    datasets.fetch_brent(data_home=tmp_path)
    assert (tmp_path / "brent" / served_file.name).stat().st_mode == served_file.stat().st_mode


def test_a_damaged_file_is_never_read(served_file, tmp_path):
    datasets.fetch_brent(data_home=tmp_path)
    (tmp_path / "brent" / served_file.name).write_bytes(UTTERANCES[:7])
    with pytest.raises(OSError, match="wrong checksum"):
        datasets.fetch_brent(data_home=tmp_path, download_if_missing=False)
    with pytest.warns(UserWarning, match="SHA256"):
        assert len(datasets.fetch_brent(data_home=tmp_path).data) == 2


def test_data_home_defaults_to_the_variable_and_then_to_the_cache(
    served_file, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("SKSTRUCT_DATA", str(tmp_path / "data"))
    datasets.fetch_brent()
    monkeypatch.delenv("SKSTRUCT_DATA")
    datasets.fetch_brent()
    assert (tmp_path / "data" / "brent" / served_file.name).exists()
    assert (tmp_path / "cache" / "skstruct" / "brent" / served_file.name).exists()


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="11.txt"):
        datasets.fetch_alice(data_home=tmp_path, download_if_missing=False)


@pytest.mark.parametrize(
    ("name", "n_samples", "n_items", "n_labels"),
    [
        ("wikicities", 100, 6670, 314),
        ("wikielements", 118, 2810, 144),
        ("ud_english", 4078, 50241, 17),
        ("mocap6", 6, 2058, 12),
    ],
)
def test_labelled_corpora_have_their_published_sizes(corpus, name, n_samples, n_items, n_labels):
    bunch = corpus(name)
    assert list(map(len, bunch.data)) == list(map(len, bunch.target))
    assert (len(bunch.data), sum(map(len, bunch.data))) == (n_samples, n_items)
    assert len(bunch.target_names) == len(np.unique(np.concatenate(bunch.target))) == n_labels
    assert "Parameters" not in bunch.DESCR


@pytest.mark.parametrize(("name", "n_samples"), [("brent", 9790), ("ud_chinese", 1000)])
def test_unspaced_corpora_give_no_boundary_away(corpus, name, n_samples):
    bunch = corpus(name)
    assert len(bunch.data) == n_samples
    assert [text.split() for text in bunch.data] == [["".join(words)] for words in bunch.target]


def test_headings_never_reach_the_paragraphs(corpus):
    assert not any("\x01" in unit for article in corpus("wikicities").data for unit in article)


def test_alice_has_31_symbols(corpus):
    (text,) = corpus("alice").data
    assert text.startswith("alice was beginning")
    assert len(set(text)) == 31


def test_docstrings_have_a_label_per_unit_and_no_headings():
    bunch = datasets.load_docstrings()
    assert len(bunch.data) == len(bunch.names) > 300
    assert list(map(len, bunch.data)) == list(map(len, bunch.target))
    assert {"Summary", "Parameters", "Returns", "Examples"} < set(bunch.target_names)
    assert not any("Parameters ---" in unit for document in bunch.data for unit in document)


@pytest.mark.parametrize(
    "make", [datasets.make_documents, datasets.make_sequences, datasets.make_utterances]
)
def test_synthetic_data_follow_their_seed(make):
    first, again, other = (make(5, random_state=seed).data for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_strict_documents_keep_the_canonical_order():
    _, topics = datasets.make_documents(20, dispersion=np.inf, random_state=0, return_X_y=True)
    assert all((np.diff(labels) >= 0).all() for labels in topics)


def test_documents_need_a_dispersion_per_topic_but_the_last():
    with pytest.raises(ValueError, match="4 floats"):
        datasets.make_documents(dispersion=[1.0, 2.0])


def test_sequences_follow_their_planted_parameters():
    bunch = datasets.make_sequences(1, length=50_000, n_states=3, n_channels=2, random_state=0)
    states, counts = bunch.target[0], np.zeros((3, 3))
    np.add.at(counts, (states[:-1], states[1:]), 1)
    means = [bunch.data[0][states == state].mean(axis=0) for state in range(3)]
    np.testing.assert_allclose(counts / counts.sum(axis=1)[:, None], bunch.transmat, atol=0.01)
    np.testing.assert_allclose(means, bunch.means, atol=0.05)
    assert pdist(bunch.means).min() == pytest.approx(5)


def test_a_lexicon_larger_than_the_alphabet_allows_is_refused():
    with pytest.raises(ValueError, match="n_words must be an int from 1 to 5"):
        datasets.make_utterances(alphabet="a")


def test_a_printed_set_has_one_order(monkeypatch):
    def load(arguments):
        text = f"Use of argument(s) ``{{{arguments}}}``\n" + "".join(
            f"\n{heading}\n---\ntext\n" for heading in ("Notes", "Returns", "Examples")
        )
        monkeypatch.setattr("skstruct.datasets._docstrings._public_docstrings", lambda: {text: "f"})
        return datasets.load_docstrings().data[0][0]

    assert load("'b', 'a'") == load("'a', 'b'") == "Use of argument(s) ``{'a', 'b'}``"
