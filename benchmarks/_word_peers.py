"""Morfessor and SentencePiece, each fitted to some samples and made to segment them."""

import io
import random
from collections.abc import Iterator

import morfessor
import sentencepiece

from benchmarks._word_corpora import Gold


def run_morfessor(
    corpus: Gold, known: dict[str, list[str]] | None = None, cut_rate: float | None = None
) -> list[list[str]]:
    """Morfessor Baseline, with any known words as annotations, and perhaps cut at random first."""
    random.seed(0)
    morfessor.utils.show_progress_bar = False
    model = morfessor.BaselineModel()
    model.load_data(zip(corpus.counts or [1] * len(corpus.X), corpus.X), init_rand_split=cut_rate)
    if known:
        model.set_annotations({word: [morphs] for word, morphs in known.items()})
    model.train_batch()
    return [model.viterbi_segment(sample, 0)[0] for sample in corpus.X]


def vary_morfessor(corpus: Gold) -> Iterator[list[list[str]]]:
    """Run it without counts, from both starts, and with the counts if there are any."""
    for cut_rate in (None, 0.5):
        yield run_morfessor(corpus._replace(counts=None), cut_rate=cut_rate)
    if corpus.counts:
        yield run_morfessor(corpus)


def run_sentencepiece(corpus: Gold, vocab_size: int) -> list[list[str]]:
    """The unigram model, with at most so many pieces, or else as many as its characters need."""
    stored, counts = io.BytesIO(), corpus.counts or [1] * len(corpus.X)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(x for x, count in zip(corpus.X, counts) for _ in range(count)),
        model_writer=stored,
        vocab_size=max(vocab_size, len(set().union(*corpus.X)) + 4),
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        num_threads=1,
        minloglevel=2,
    )
    model = sentencepiece.SentencePieceProcessor(model_proto=stored.getvalue())
    return [
        [text for piece in pieces if (text := piece.lstrip("\N{LOWER ONE EIGHTH BLOCK}"))]
        for pieces in model.encode(corpus.X, out_type=str)
    ]
