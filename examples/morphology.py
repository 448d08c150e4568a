"""
Stems and suffixes
==================

The preset ``"morphemes"`` learns English prefixes, stems and suffixes from a list of words, here
those of *Alice's Adventures in Wonderland*.
"""

# %%
# Each word is listed once, with its count.
import re
from collections import Counter

from skstruct import AdaptorGrammarSegmenter, plot
from skstruct.datasets import fetch_alice

counts = Counter(re.findall("[a-z]+", fetch_alice().data[0]))
words, weights = list(counts), list(counts.values())
model = AdaptorGrammarSegmenter("morphemes", random_state=0).fit(words, sample_weight=weights)
print(*map("-".join, model.labels_[::100]))

# %%
# Each kind of morph has a lexicon. The model knows nothing of meaning, so common last letters such
# as *e* and *t* pass for suffixes too.
print(list(model.lexicon_["Suffix"])[:12])

# %%
# A list of affixes, and how often each counts as seen, steers it towards yours.
affixes = {
    "Prefix": dict.fromkeys(["un", "re", "dis"], 100),
    "Suffix": dict.fromkeys(["s", "ed", "ing", "ly", "er", "est", "ness", "able", "ful"], 100),
}
model.set_params(lexicon=affixes).fit(words, sample_weight=weights)
print(*map("-".join, model.labels_[::100]))

# %%
# Words that the book does not have are split too.
new = ["brillig", "galumphing", "chortled", "toves", "frabjously"]
print(*map("-".join, model.predict(new)))
plot.tree(model.parse(new)[1])
