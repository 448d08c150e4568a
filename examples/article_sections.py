"""
The sections of encyclopedia articles
=====================================

Wikipedia's articles on the chemical elements follow a loose plan. With the headings removed,
:class:`~skstruct.MallowsTopicSegmenter` recovers it: the sections, their words and their order.
"""

# %%
# Each article is a list of paragraphs. The last few stay unseen, and no heading reaches the model.
import matplotlib.pyplot as plt
import numpy as np

from skstruct import MallowsTopicSegmenter, metrics, plot
from skstruct.datasets import fetch_wikielements

corpus = fetch_wikielements()
seen, unseen = corpus.data[:100], corpus.data[100:]
model = MallowsTopicSegmenter(n_components=10, random_state=0).fit(seen)

# %%
# Topics are numbered in their usual order.
plot.top_words(model)
plt.show()

# %%
# Each row is an article. A topic is one unbroken band, or absent.
plot.bands(model.labels_[:40], names=model.names_)
plt.show()

# %%
# A high dispersion means that a topic seldom falls behind the later ones.
plot.dispersions(model)
plt.show()

# %%
# The model cuts new articles too. The editors' headings tell how well.
for section in model.segment(unseen)[0]:
    print(f"topic {section.topic}, paragraphs {section.start}:{section.stop}  {section.text[:60]}")

headings, topics = corpus.target[100:], model.predict(unseen)
print(f"Pk {metrics.pk(headings, topics):.2f}, F {metrics.alignment_f(headings, topics):.2f}")

# %%
# It also puts shuffled sections back in a likely order.
sections = [section.text for section in model.segment(unseen)[0]]
shuffle = np.random.default_rng(0).permutation(len(sections))
(order,) = model.order([[sections[index] for index in shuffle]])
print("shuffled:", shuffle, " reordered:", shuffle[order])
