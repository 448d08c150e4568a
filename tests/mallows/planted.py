"""Short notes written from templates, whose headings are hard to learn from a few of them."""

import numpy as np

N_HEADINGS = 15


def make_notes(n_notes, n_words, seed):
    """Return notes and the headings of their lines.

    Some headings are rare, and two pairs are alternatives. The long sections have parts that
    differ more than neighbouring headings do, and each note keeps returning to its own subject.
    """
    rng = np.random.default_rng(seed)
    frequencies = 1 / np.arange(3, n_words + 3)
    frequencies /= frequencies.sum()
    kinds = rng.permutation(["long"] * 3 + ["rare"] * 4 + ["short"] * 4 + ["either"] * 2)
    slots = np.arange(len(kinds)).repeat(np.where(kinds == "either", 2, 1))
    pools = rng.integers(n_words, size=(len(kinds) + 1, 12))
    templates = [
        [
            [*rng.choice(pools[slot : slot + 2].ravel(), 2), *rng.integers(n_words, size=2)]
            for _ in range(20 if kinds[slot] == "long" else 4)
        ]
        for slot in slots
    ]
    notes, headings = [], []
    for _ in range(n_notes):
        subject, lines, names = rng.integers(n_words, size=8), [], []
        for slot, kind in enumerate(kinds):
            heading = rng.choice(np.flatnonzero(slots == slot))
            if rng.random() > (0.2 if kind == "rare" else 0.9):
                continue
            n_lines = 2 + rng.geometric(0.25) if kind == "long" else rng.geometric(0.7)
            own = templates[heading]
            for template in np.sort(rng.integers(len(own), size=n_lines)):
                words = [word for word in own[template] if rng.random() < 0.7]
                words += [*rng.choice(subject, 2), *rng.choice(n_words, 4, p=frequencies)]
                lines.append(" ".join(f"w{word}" for word in words))
                names.append(f"heading {heading}")
        notes.append(lines)
        headings.append(names)
    return notes, headings
