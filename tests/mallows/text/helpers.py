import pickle
import warnings
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer

from tests.mallows.test_estimator import fit


def read(text, training=None, split="auto"):
    """Return the units that a model hands its vectorizer for this text."""
    seen = []
    spy = CountVectorizer(analyzer=lambda unit: seen.append(unit) or ["word"])
    with warnings.catch_warnings(action="ignore"):
        model = fit(training or [text], 1, n_iter=1, split=split, vectorizer=spy)
    seen.clear()
    model.predict([text])
    return seen


def stored(version, name):
    path = Path(__file__).parents[2] / f"stored/format_{version}/{name}.pickle"
    with warnings.catch_warnings(action="ignore"):
        return pickle.loads(path.read_bytes())[0]
