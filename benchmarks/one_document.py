"""Each text cut on its own, beside NLTK's TextTiling and chonkie's SemanticChunker.

`python -m benchmarks.one_document [--only words vectors plans growth]`. `vectors` needs chonkie.
"""

import argparse
import functools
import json
import os
import warnings
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from benchmarks import _documents
from benchmarks._measure import isolated, seconds, show_bytes, show_time
from benchmarks._report import print_table
from skstruct import MallowsTopicSegmenter
from skstruct._core.ragged import runs
from skstruct._mallows._text.embedding import spell
from skstruct.metrics import pk

CORPORA = ("choi", "wikielements", "wikicities", "meetings")
Embedder = Callable[[list[str]], np.ndarray]


@functools.cache
def load(name: str) -> tuple[Any, Any]:
    """Return each document's units and their segments."""
    folder, documents, segments = Path(os.environ["SKSTRUCT_DATA"], name), [], []
    if name == "choi":
        for path in sorted(folder.glob("*.ref")):
            parts = [part.strip().split("\n") for part in path.read_text("utf-8").split("=" * 10)]
            documents.append([line.strip() for line in chain(*parts) if line])
            segments.append([n for n, lines in enumerate(parts) for line in lines if line])
    elif name == "meetings":
        for line in (folder / "val.jsonl").read_text("utf-8").splitlines():
            meeting = json.loads(line)
            documents.append([turn["content"] for turn in meeting["meeting_transcripts"]])
            spans = chain(*(topic["relevant_text_span"] for topic in meeting["topic_list"]))
            starts = [int(start) for start, _ in spans]
            segments.append(np.isin(range(len(documents[-1])), starts).cumsum())
    else:
        return _documents.load(name)
    return documents, segments


def embedder(name: str) -> Embedder:
    """Return a function that looks up the vectors of a corpus's units."""
    vectors = _documents._embed(_documents.MODEL, [*map(spell, chain(*load(name)[0]))])
    return lambda units: np.array([vectors.get(spell(unit), np.zeros(384)) for unit in units])


def text_tiling(units: list[str]) -> np.ndarray:
    """Cut with NLTK's defaults. A text that it refuses as too short stays whole."""
    from nltk.tokenize import TextTilingTokenizer

    tiler = TextTilingTokenizer(stopwords=ENGLISH_STOP_WORDS)
    try:
        tiles = tiler.tokenize("\n\n".join(" ".join(unit.split()) or "-" for unit in units))
    except (ValueError, IndexError):
        return np.zeros(len(units), dtype=int)
    return np.arange(len(tiles)).repeat([tile.strip().count("\n\n") + 1 for tile in tiles])


def semantic_chunker(vectors: np.ndarray) -> np.ndarray:
    """Cut with chonkie's defaults and no limit on size. A window has the mean of its vectors."""
    from chonkie import BaseEmbeddings, SemanticChunker

    class Lookup(BaseEmbeddings):
        dimension = vectors.shape[1]

        def embed(self, text: str) -> np.ndarray:
            return vectors[list(map(int, text.split()))].mean(axis=0)

        def get_tokenizer(self) -> str:
            return "word"

    chunker = SemanticChunker(Lookup(), chunk_size=10**9, min_characters_per_sentence=1)
    chunks = chunker.chunk("".join(f"{unit:09}\n" for unit in range(len(vectors))))
    return np.arange(len(chunks)).repeat([len(chunk.text.split()) for chunk in chunks])


def _are_right(truth: Any, labels: np.ndarray) -> np.ndarray:
    """Tell for each unit whether the middle of its true segment is in the one that it was given."""
    middles = [[(a + b - 1) // 2] * (b - a) for _, a, b in runs(np.asarray(truth))]
    return labels[np.concatenate(middles)] == labels


def words() -> Iterator[list[Any]]:
    """Yield the error of each method that reads only words."""
    for name in CORPORA:
        documents, truth = load(name)
        models = [MallowsTopicSegmenter().fit([units]) for units in documents]
        found = [model.labels_[0] for model in models]
        tables = (model.predict_proba([units])[0] for model, units in zip(models, documents))
        sure = np.concatenate([t[np.arange(len(f)), f] for t, f in zip(tables, found)]) >= 0.9
        right = np.concatenate(list(map(_are_right, truth, found)))
        peers = [[0] * len(units) for units in documents], list(map(text_tiling, documents))
        errors = [pk(truth, labels) for labels in (found, *peers)]
        yield [name, *errors, float(sure.mean()), float(right[sure].mean())]


def vectors() -> Iterator[list[Any]]:
    """Yield the error of the methods that read vectors."""
    for name in ("choi", "wikielements", "meetings"):
        (documents, truth), embed = load(name), embedder(name)
        ours = [MallowsTopicSegmenter(embedder=embed).fit_predict([u])[0] for u in documents]
        yield [name, pk(truth, ours), pk(truth, [semantic_chunker(embed(u)) for u in documents])]


def plans() -> Iterator[list[Any]]:
    """Yield in how many of ten random subsets of each size a plan is found."""
    rng = np.random.default_rng(0)
    for name in (
        "wikielements",
        "wikicities",
        "peps",
        "judgments",
        "csabstruct",
        "choi",
        "meetings",
    ):
        documents, row = load(name)[0], [name]
        for size in (2, 3, 6, 12, 50):
            n_draws = 10 if size <= len(documents) else 0
            subsets = (rng.choice(len(documents), size, replace=False) for _ in range(n_draws))
            found = [MallowsTopicSegmenter()._find_plan([documents[n] for n in s]) for s in subsets]
            row.append(str(sum(found)) if found else "")
        yield row


def _cut_long_text(n_words: int) -> float:
    articles = ("wikicities", "judgments", "peps", "wikielements")
    text, size = [], 0
    for unit in chain(*(units for name in articles for units in load(name)[0])):
        if size < n_words:
            text.append(unit)
            size += len(unit.split())
    assert size >= n_words
    model, book = MallowsTopicSegmenter(max_words=300), "\n\n".join(text)
    model.fit([text[:50]])  # loads the kernels
    return seconds(lambda: model.fit([book]).to_frame([book]))


def growth() -> Iterator[list[Any]]:
    """Yield the cost of `fit` and `to_frame` with `max_words=300`, on articles joined into one."""
    for n_words in (10**5, 3 * 10**5, 10**6):
        duration, peak = isolated(_cut_long_text, n_words)
        yield [f"{n_words:,}", show_time(duration), show_bytes(peak)]


TABLES = {
    words: ["corpus", "skstruct", "no cuts", "TextTiling", "units given 0.9", "of those, right"],
    vectors: ["corpus", "skstruct", "chonkie"],
    plans: ["documents", "2", "3", "6", "12", "50"],
    growth: ["words", "time", "peak memory"],
}


def main() -> None:
    """Print the tables."""
    names = [table.__name__ for table in TABLES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    chosen = parser.parse_args().only
    warnings.simplefilter("ignore")
    for table, header in TABLES.items():
        if table.__name__ in chosen:
            print_table(table.__name__, header, table())


if __name__ == "__main__":
    main()
