"""The flat arrays that chains and parsers read."""

from typing import NamedTuple

import numpy as np


class Corpus(NamedTuple):
    """Sentences, none of them empty, as terminals end to end."""

    terminals: np.ndarray
    offsets: np.ndarray
    samples: np.ndarray  # the sample that each sentence is part of
