"""
Stems and suffixes
==================

A grammar of five lines learns English suffixes from a plain list of words, here those of *Alice's
Adventures in Wonderland*.
"""

# %%
# Each word is listed once. In running text, frequent words would be remembered whole.
import re

from skstruct import AdaptorGrammarSegmenter, Grammar, plot
from skstruct.datasets import fetch_alice

words = sorted(set(re.findall("[a-z]{3,}", fetch_alice().data[0])))
print(len(words), "words, such as", words[100:105])

# %%
# Stems and suffixes are both adapted, so each has a lexicon. They also have letters of their own,
# which lets new stems be longer than new suffixes. Annealing helps the chain to leave its first
# guesses behind.
grammar = Grammar.from_string("""
    Word -> Stem Suffix?
    @Stem -> StemLetter+
    @Suffix -> SuffixLetter+
    StemLetter -> .
    SuffixLetter -> .
""")
model = AdaptorGrammarSegmenter(
    grammar, unit=("Stem", "Suffix"), temperature=5, n_iter=500, random_state=0
).fit(words)
print(list(model.lexicon_["Suffix"].items())[:12])

# %%
# The segments come from both nonterminals. The grammar knows nothing of meaning or of spelling
# changes, so common endings such as *e* and *t* pass for suffixes too.
print(*("-".join(parts) for parts in model.labels_[::100]))

# %%
# Words that the book does not have are split too.
new = ["brillig", "galumphing", "chortled", "toves", "frabjously"]
print(*("-".join(parts) for parts in model.predict(new)))
plot.tree(model.parse(new)[1])
