"""The constants that tune the adaptor grammar's results, each with its reason."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """Each stays because results are worse without it. Limits and buffer sizes are not here."""

    # The chance of a cut between two top-level units. Uncut, a long sentence is seldom accepted.
    cut_rate: float = 0.2
    # Sentences up to this length are accepted whole, and cuts only slow their mixing.
    longest_uncut: int = 20
    # Annealing starts here. Without it, the words of the batch start stay too long.
    temperature: float = 3.0
    # Grammars with more adapted levels are not annealed: each would melt into too short units.
    most_annealed_levels: int = 2
    # In a sweep, the search may parse this share of the corpus afresh, and try this many yields.
    # Without it, a frequent word that was learnt in two pieces stays so.
    search_effort: float = 0.25
    search_attempts: int = 3
    # A concentration that is resampled starts here. From the prior's mean, 1, the first words are
    # reused too eagerly, and the chain ends at a lower log joint.
    start_concentration: float = 100.0
    # A corpus of more symbols starts from a pilot of so many, burnt in for so many sweeps. Drawn
    # from the prior, its first trees would hold millions of tables that outgrow the cache.
    most_without_pilot: int = 500_000
    pilot_symbols: int = 100_000
    pilot_sweeps: int = 50
    # A list of words does so sooner. From the prior, many words keep their endings in their stems.
    most_list_without_pilot: int = 60_000
    list_pilot_symbols: int = 35_000
    # "auto" looks at so many distinct samples. With more, chance matches between words grow.
    n_samples_to_choose: int = 800
    # Digits and signs that stand alone among letters, per letter: under 0.01 in English from the
    # web, and 0.15 in the Brent corpus's alphabet of phonemes.
    most_signs_as_letters: float = 0.04
    # Fewer samples than this teach no affixes.
    fewest_listed_words: int = 50
    # Few words are longer, in any language, but a tenth of even the Brent corpus's utterances are.
    longest_word: int = 20
    most_longer_words: float = 0.05
    # How freely starts and ends change places: 0.1 to 0.35 in lists of Czech and English words, and
    # 0.6 to 1 in identifiers and short utterances.
    most_word_exchange: float = 0.45


TUNING = Tuning()
