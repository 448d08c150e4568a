"""
Topic models as grammars
========================

Latent Dirichlet allocation is a grammar with nothing adapted. Adapt its topics, and each learns
phrases in place of single words (Johnson 2010).
"""

# %%
# The documents are docstrings of scikit-learn and SciPy, cut to 300 words that are not stop words.
# A grammar tells documents apart by a marker at the start of each.
import re
from collections import Counter

import matplotlib.pyplot as plt
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skstruct import AdaptorGrammarSegmenter, Grammar
from skstruct.datasets import load_docstrings


def content_words(paragraphs):
    prose = " ".join(paragraph for paragraph in paragraphs if ">>>" not in paragraph)
    words = re.findall(r"\b[a-z]{3,}\b", prose.lower())
    return [word for word in words if word not in ENGLISH_STOP_WORDS][:300]


documents = Grammar.mark_documents(map(content_words, load_docstrings().data[::4]))
print(len(documents), "documents, such as", documents[0][:8])

# %%
# With two topics and two documents, the grammar is short enough to read.
print(Grammar.topics(2, n_documents=2))

# %%
# The topic of a word is the nonterminal above it in the document's tree.
topics = tuple(f"Topic_{number}" for number in range(6))


def fit_topics(collocations):
    grammar = Grammar.topics(len(topics), len(documents), collocations=collocations)
    model = AdaptorGrammarSegmenter(grammar, unit=topics, n_iter=200, random_state=0)
    counts = {topic: Counter() for topic in topics}
    for tree in model.fit(documents).parse(documents):
        for node in tree.subtrees(*topics):
            counts[node.label][" ".join(node.leaves())] += 1
    return counts


for topic, words in fit_topics(collocations=False).items():
    print(topic, *(word for word, _ in words.most_common(8)))

# %%
# Topical collocations. The picture shows each topic's most frequent phrases of two to four words.
figure, axes = plt.subplots(3, 2, figsize=(10, 7), layout="constrained")
for ax, (topic, counts) in zip(axes.flat, fit_topics(collocations=True).items()):
    phrases = [phrase for phrase, _ in counts.most_common() if 2 <= len(phrase.split()) <= 4]
    ax.barh(phrases[:6], [counts[phrase] for phrase in phrases[:6]])
    ax.invert_yaxis()
    ax.set_title(topic)
