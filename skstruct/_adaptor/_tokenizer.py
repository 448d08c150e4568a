"""The learnt segments as a Hugging Face tokenizer."""

import itertools
import math
import re
import unicodedata
from collections import Counter
from typing import Any

from skstruct._adaptor._spelling import compose
from skstruct._core.extras import require
from skstruct._core.parameters import NONE, check_value, integer

_UNKNOWN = "<unk>"
_RESERVED = [_UNKNOWN, *(f"<0x{byte:02X}>" for byte in range(256))]
# Text that spells a reserved token is cut after its first character, or it would decode as a byte.
_LOOKALIKE = "<(?=0x..>|unk>)"


def build_tokenizer(labels: Any, lexicons: list[dict[str, int]], vocab_size: int | None) -> Any:
    """Return a Unigram tokenizer of the most frequent segments, their characters, and all bytes."""
    check_value("vocab_size", vocab_size, [NONE, integer(len(_RESERVED))])
    require("tokenizer", "tokenizers")
    from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers

    counts = Counter(map(compose, itertools.chain.from_iterable(labels)))
    counts |= sum(map(Counter, lexicons), Counter[str]())  # these heed the samples' weights
    pieces = _choose_pieces(counts, None if vocab_size is None else vocab_size - len(_RESERVED))
    total = sum(pieces.values())
    vocabulary = [(token, 0.0) for token in _RESERVED]
    vocabulary += [(piece, math.log(count / total)) for piece, count in pieces.items()]
    tokenizer = Tokenizer(models.Unigram(vocabulary, unk_id=0, byte_fallback=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_LOOKALIKE), "isolated")
    tokenizer.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse()])
    return tokenizer


def _choose_pieces(counts: Counter[str], size: int | None) -> dict[str, float]:
    """Keep what occurs most often. A segment that is left out counts towards its characters."""
    counts = Counter({s: n for s, n in counts.items() if not re.search("[\ud800-\udfff]", s)})
    occurrences: Counter[str] = Counter({" ": counts.total() + 1})
    for segment, count in counts.items():
        for character in segment:
            occurrences[character] += count
    occurrences |= Counter({s: n for s, n in counts.items() if not re.search(_LOOKALIKE, s)})
    kept = [piece for piece, _ in occurrences.most_common(size)]
    # A character that was never a segment is less likely than any that was.
    weights = {piece: counts[piece] or 0.5 for piece in kept}
    for segment in sorted(counts.keys() - weights.keys()):
        for character in filter(weights.__contains__, segment):
            weights[character] += counts[segment]
    if size is None:  # no normalizer may change the text, so the other spelling gets its own pieces
        weights |= {unicodedata.normalize("NFD", s): n for s, n in weights.items()}
    return weights
