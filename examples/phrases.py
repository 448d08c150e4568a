"""
Phrases over words
==================

With words as its symbols, the grammar that finds words among characters finds names and set
phrases among words.
"""

# %%
# A sample is a clause of *Alice's Adventures in Wonderland*, without its quotation marks.
import re

from skstruct import AdaptorGrammarSegmenter, plot
from skstruct.datasets import fetch_alice

text = re.sub(r"\B'|'\B", "", fetch_alice().data[0])
clauses = [clause.strip() for clause in re.split("[,.?]", text)]

model = AdaptorGrammarSegmenter(
    """
    Clause -> Phrase+
    @Phrase -> Word+
    Word -> .
    """,
    unit="Phrase",
    analyzer="word",
    n_iter=200,
    random_state=0,
).fit(clauses)

# %%
# The most frequent phrases of each length. No length or threshold was given.
for length in (2, 3, 4):
    phrases = [phrase for phrase in model.lexicon_["Phrase"] if len(phrase.split()) == length]
    print(", ".join(phrases[:8]))

# %%
# A new sentence, and how sure each of its boundaries is.
sentence = "the march hare looked at the white rabbit for a minute or two"
print(model.predict([sentence])[0])
plot.boundaries(sentence.split(), model.predict_proba([sentence])[0])
