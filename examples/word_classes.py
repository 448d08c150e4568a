"""
Word classes without a tagger
=============================

Given only sentences, the states of an infinite HMM come out close to parts of speech.
"""

# %%
# The gold tags serve only to judge the result. A short run is enough for a first look.
from skstruct import InfiniteHMM, metrics, plot
from skstruct.datasets import fetch_ud_english

english = fetch_ud_english(lowercase=False)

model = InfiniteHMM(emission="word", n_iter=100, random_state=0).fit(english.data)
print(f"{model.n_states_} states")
print(f"many-to-one accuracy: {metrics.many_to_one(english.target, model.labels_):.2f}")

# %%
# The likeliest words of the largest states.
plot.top_words(model, n=8, max_rows=20)

# %%
# A word that the model has never seen gets a state from its spelling and its neighbours.
text = "They will glorp the new flimber in a week."
top = model.top_symbols(4)
for word, state in zip(model.build_analyzer()(text), model.predict([text])[0]):
    print(f"{word:8} state {state:2}, like {' '.join(top[state])}")
