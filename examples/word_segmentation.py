"""
Words in unspaced speech
========================

Four grammars look for the words in utterances spoken to children, written as phonemes with no
spaces. Only the grammar changes. The runs are short and use a part of the corpus, so the scores
are below those of long runs on all of it.
"""

# %%
# The true words are used only to score the result.
from skstruct import AdaptorGrammarSegmenter, Grammar, plot
from skstruct.datasets import fetch_brent
from skstruct.metrics import token_f

brent = fetch_brent()
utterances, words = brent.data[:3000], brent.target[:3000]


def segment(grammar, unit="Word"):
    model = AdaptorGrammarSegmenter(grammar, unit=unit, n_iter=60, random_state=0).fit(utterances)
    print(f"token F {token_f(words, model.labels_):.2f}")
    print(*map(" ".join, model.labels_[:4]), sep=" | ")
    return model


print(*map(" ".join, words[:4]), sep=" | ")

# %%
# The unigram grammar takes words to be independent. They are not, so it joins those that often go
# together.
unigram = segment(Grammar.unigram())

# %%
# A level of collocations takes up that dependence, and leaves the words apart.
collocations = segment(Grammar.collocations())

# %%
# With syllables, the model also learns how words may start and end.
syllables = segment(Grammar.syllables(brent.vowels))
print("Word-initial onsets:", *list(syllables.lexicon_["OnsetI"])[:12])

# %%
# Segments may come from several nonterminals. These extra rules let a collocation start with
# function words of one syllable, which have a lexicon of their own.
grammar = f"""
    {Grammar.syllables(brent.vowels)}
    Colloc1 -> FunctionWord+ Word+
    @FunctionWord -> SyllableIF
"""
function_words = segment(grammar, unit=("Word", "FunctionWord"))
print("Function words:", *list(function_words.lexicon_["FunctionWord"])[:12])

# %%
# The collocation grammar's tree for "look at the book".
plot.tree(collocations.parse(["lUk&tD6bUk"])[0])
