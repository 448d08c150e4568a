"""A model's files, read as sentence-transformers reads them."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from tests.mallows.test_estimator import fit
from tests.mallows.text.helpers import stored

onnxruntime = pytest.importorskip("onnxruntime")
hub = pytest.importorskip("huggingface_hub")

WORDS = ["?", "a", "b", "c", "q"]
TEXTS = [["a a b", "b", "c A"], ["a", "b c b", "c c"], ["b a a a", "b b a", "c a c"]]
POOLING = "1_Pooling/config.json"


def modules(*kinds):
    return [
        {"type": f"sentence_transformers.models.{kind}", "path": f"{n}_{kind}"}
        for n, kind in enumerate(["Transformer", "Pooling", *kinds])
    ]


@pytest.fixture
def network(monkeypatch):
    """In place of a network, one that gives each token an axis, and keeps what it was fed."""
    network = SimpleNamespace(inputs=["input_ids", "attention_mask"], fed=[])
    network.get_inputs = lambda: [SimpleNamespace(name=name) for name in network.inputs]
    network.run = lambda _, feed: network.fed.append(feed) or [np.eye(5)[feed["input_ids"]]]
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda *_, **__: network)
    return network


@pytest.fixture
def write(tmp_path, network):
    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            is_raw = isinstance(content, bytes)
            (tmp_path / name).write_bytes(content if is_raw else json.dumps(content).encode())
        return tmp_path

    model = {"type": "WordPiece", "vocab": dict(zip(WORDS, range(5))), "unk_token": "?"}
    model |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    tokenizer = {"version": "1.0", "model": model, "pre_tokenizer": {"type": "Whitespace"}}
    truncation = {"max_length": 2, "direction": "Right", "strategy": "LongestFirst", "stride": 0}
    tokenizer |= {"added_tokens": [], "truncation": truncation}
    write({"tokenizer.json": tokenizer, "onnx/model.onnx": b""})
    return write


def tokens(text):
    return np.eye(5)[[WORDS.index(word) if word in WORDS else 0 for word in text.split()]]


def mean(text):
    return tokens(text).mean(axis=0)


def unit_mean(text):
    return mean(text) / np.linalg.norm(mean(text))


def assert_embeds_as(source, embed_one):
    embedders = source, lambda texts: list(map(embed_one, texts))
    found, expected = (fit(TEXTS, 2, n_iter=2, embedder=e).score_samples(TEXTS) for e in embedders)
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("files", "embed_one"),
    [
        ({}, unit_mean),
        ({"modules.json": modules(), POOLING: {"pooling_mode_mean_tokens": True}}, mean),
        ({"modules.json": modules("Normalize"), POOLING: {"pooling_mode": "mean"}}, unit_mean),
        ({POOLING: {"pooling_mode_cls_token": True}}, lambda text: tokens(text)[0]),
        ({POOLING: {"pooling_mode": "lasttoken"}}, lambda text: tokens(text)[-1]),
        ({"config.json": {"architectures": ["XForCausalLM"]}}, lambda text: tokens(text)[-1]),
        (
            {"modules.json": modules(), POOLING: {"pooling_mode_max_tokens": True}},
            lambda text: tokens(text).max(axis=0),
        ),
        ({"sentence_bert_config.json": {"do_lower_case": True}}, lambda t: unit_mean(t.lower())),
        (
            {
                "config_sentence_transformers.json": {
                    "prompts": {"query": "q "},
                    "default_prompt_name": "query",
                }
            },
            lambda text: unit_mean(f"q {text}"),
        ),
    ],
)
def test_the_vectors_are_as_the_files_say(write, files, embed_one):
    assert_embeds_as(write(files), embed_one)


def test_a_folder_that_has_changed_is_read_again(write):
    assert_embeds_as(str(write({})), unit_mean)
    assert_embeds_as(str(write({POOLING: {"pooling_mode": "cls"}})), lambda t: tokens(t)[0])


@pytest.mark.parametrize(
    "files",
    [
        {"sentence_bert_config.json": {"max_seq_length": 2}},
        {"tokenizer_config.json": {"model_max_length": 2}},
        {
            "tokenizer_config.json": {"model_max_length": 10**30},
            "config.json": {"max_position_embeddings": 4, "model_type": "roberta"},
        },
    ],
)
def test_a_long_unit_counts_whole_in_pieces_that_fit(write, network, files):
    assert_embeds_as(write(files), unit_mean)
    assert max(feed["input_ids"].shape[1] for feed in network.fed) == 2


def test_a_stored_model_still_reads_only_the_start(write, network):
    model = stored(2, "mallows_embedder").set_params(embedder=write({}))
    network.run = lambda _, feed: (
        network.fed.append(feed) or [np.ones((1, len(model._projection_)))]
    )
    model.predict([["a b c c c"]])
    assert [feed["input_ids"].tolist() for feed in network.fed] == [[[1, 2]]]


@pytest.mark.parametrize(("kind", "first"), [("bert", 0), ("xlm-roberta", 2)])
def test_a_network_may_ask_for_positions_and_take_no_mask(write, network, kind, first):
    network.inputs = ["input_ids", "position_ids", "token_type_ids"]
    assert_embeds_as(write({"config.json": {"model_type": kind}}), unit_mean)
    assert network.fed[-1]["position_ids"].tolist() == [list(range(first, first + 4))]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"modules.json": modules("Dense")}, "a Dense layer"),
        ({"modules.json": modules("LayerNorm")}, "a LayerNorm layer"),
        ({"modules.json": modules()}, "1_Pooling/config.json was not found"),
        ({POOLING: {"pooling_mode": ["mean", "max"]}}, "it pools by 'mean.max'"),
        ({POOLING: {"pooling_mode_weightedmean_tokens": True}}, "it pools by 'weightedmean'"),
        (
            {
                POOLING: {"include_prompt": False},
                "config_sentence_transformers.json": {
                    "prompts": {"q": "q "},
                    "default_prompt_name": "q",
                },
            },
            "without its prompt",
        ),
    ],
)
def test_what_is_not_built_in_is_refused(write, files, message):
    with pytest.raises(OSError, match=f"{message}.*SentenceTransformer"):
        fit(TEXTS, embedder=write(files))


def test_an_unknown_input_is_refused(write, network):
    network.inputs = ["input_ids", "task_id"]
    with pytest.raises(OSError, match="the input 'task_id'"):
        fit(TEXTS, embedder=write({}))


@pytest.fixture
def served(write, monkeypatch):
    """A hub with one model. `failures` gives the status, if any, with which a file fails."""
    served = SimpleNamespace(name=f"some/{write({}).name}", failures={}, fetched=[])

    def download(repository, name):
        if name in served.failures:
            cause = OSError()
            cause.response = SimpleNamespace(status_code=served.failures[name])
            raise hub.errors.LocalEntryNotFoundError(name) from cause
        if repository != served.name or not (write({}) / name).exists():
            raise hub.errors.EntryNotFoundError(name)
        served.fetched.append(name)
        return write({}) / name

    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", False)
    return served


@pytest.mark.parametrize("weights", ["model.onnx_data", "model.onnx.data", "Constant_7"])
def test_weights_beside_the_network_are_fetched(write, served, weights):
    entry = b"\n\x08location\x12" + bytes([len(weights)]) + weights.encode() + b"j\x0b"
    write({"onnx/model.onnx": entry, f"onnx/{weights}": b""})
    served.failures = {"modules.json": 404}
    assert_embeds_as(served.name, unit_mean)
    assert f"onnx/{weights}" in served.fetched


@pytest.mark.parametrize(
    ("name", "status"),
    [(POOLING, 503), ("modules.json", 429), ("sentence_bert_config.json", None)],
)
def test_a_file_that_cannot_be_fetched_is_not_taken_as_absent(served, name, status):
    served.failures = {name: status}
    with pytest.raises(OSError, match=f"{name} could not be fetched"):
        fit(TEXTS, embedder=served.name)


def test_an_unknown_model_is_named(served):
    with pytest.raises(OSError, match="'other/model' could not be loaded.*pass a folder"):
        fit(TEXTS, embedder="other/model")
