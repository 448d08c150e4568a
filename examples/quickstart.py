"""
Quickstart
==========

All three estimators on real text that is already on your machine: the documentation of
scikit-learn and SciPy. No model sees a label.
"""

import re

from skstruct import AdaptorGrammarSegmenter, InfiniteHMM, MallowsTopicSegmenter, metrics
from skstruct.datasets import load_docstrings

corpus = load_docstrings()

# %%
# Sections
# --------
# Each document is a list of paragraphs, with its headings removed. The topics come out numbered
# in their usual order.

sections = MallowsTopicSegmenter(n_components=6, random_state=0).fit(corpus.data)
print("Sections, in their usual order:")
for topic, words in enumerate(sections.top_words(7)):
    print(f"  {topic}: {' '.join(words)}")
agreement = metrics.alignment_f(corpus.target, sections.labels_)
print(f"Agreement with the removed headings: {agreement:.2f}")

# %%
# Word classes
# ------------
# The states of a hidden Markov model gather words that occur in the same places, and are spelt
# alike. How many there are is learnt.

paragraphs = dict.fromkeys(paragraph for document in corpus.data for paragraph in document)
prose = [text for text in paragraphs if re.fullmatch(r"[A-Za-z ,.-]{20,200}", text)]

classes = InfiniteHMM(emission="word", random_state=0).fit(prose)
print(f"\n{classes.n_states_} word classes, of which the largest are:")
for state, words in enumerate(classes.top_symbols(7)[:10]):
    print(f"  {state}: {' '.join(words)}")

# %%
# Words
# -----
# With the spaces taken out, an adaptor grammar finds the words again, in new text too.

words = [re.findall(r"\w+|\S", text.lower()) for text in prose]
segmenter = AdaptorGrammarSegmenter("text", random_state=0).fit(["".join(line) for line in words])
print(f"\nWords, with a token F-score of {metrics.token_f(words, segmenter.labels_):.2f}:")
new = ["computethemeanofeachsample", "thisfunctionreturnsasparsematrix"]
for found in [*segmenter.labels_[100::200], *segmenter.predict(new)]:
    print(" ", *found)
