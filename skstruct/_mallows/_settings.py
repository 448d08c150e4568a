"""The constants that tune the topic model's results, each with its reason."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """Each stays because the benchmarks lose without it. Limits and buffer sizes are not here."""

    # The chain.

    # Sweeps by default. Twice as many find no better sections.
    n_iter: int = 50
    # Random cuts in a visit to a document. Its time grows with the square of their number.
    n_cuts: int = 20
    # In more units than this the cuts miss most gaps, so boundaries are also moved one by one.
    long_document: int = 128
    # Topics that a visit moves with all lengths summed out. Exchanges are cheap, and do the rest.
    n_reinsertions: int = 2
    # Annealing starts as if a unit had this many words. Fewer would melt the structure away.
    first_words: float = 4.0
    # The share of the burn-in in which topics are sorted. After it they are merged and split.
    sorting_share: float = 0.5
    # The units per document that the fitted model expects of an unused topic. If such a topic were
    # free, a grid search would choose among all larger models by noise.
    unused_units: float = 0.25

    # Prediction.

    # Up to this many topics, the orders are searched and summed exactly at any length.
    exact_topics: int = 8
    # With more, the sum is still exact if it takes no longer than the beam would.
    max_products: int = 60_000_000
    # The edges in a level of the beam. A document of more than `beam_gaps` gaps gets fewer, since
    # its long segments leave little doubt about their order, but `least_beam_width` sets stay.
    beam_edges: int = 600
    beam_gaps: int = 64
    least_beam_width: int = 8
    # The beam's ratings are guesses, so a set's chance follows a low power of its weight.
    beam_power: float = 0.4
    # The words of a long section are far from independent, so in `order` only this many count.
    section_words: int = 10

    # Text.

    # A word must be in this many documents to say anything about what they share.
    min_documents: int = 5
    # From this many distinct words on, the text is prose, with function words and repetition.
    prose_vocabulary: int = 1000
    # A way of splitting will do if it gives the typical text this many units.
    several_units: int = 3
    subject_excess: float = 2.0
    frequent_share: float = 0.4
    full_line: float = 0.8
    copy_overlap: float = 0.5
    background_weight: float = 1.0
    vector_components: int = 32
    vector_weight: float = 0.5
    keyword_weight: float = 1.0
    known_share: float = 0.5
    known_power: float = 0.5
    position_width: float = 0.1
    position_weight: float = 0.5
    usual_share: float = 2 / 3


TUNING = Tuning()
