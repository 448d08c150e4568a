"""The constants that tune the topic model's results, each with its reason."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """Each stays because the benchmarks lose without it. Limits and buffer sizes are not here."""

    # The chain.

    # Sweeps by default. Twice as many find no better sections.
    n_iter: int = 50
    # In prose, a lone chain stops once so many draws have left the log joint where it was.
    settled_draws: int = 8
    # Random cuts in a visit to a document. Time grows with their square; with 12, Pk is 0.01 worse.
    n_cuts: int = 20
    # In more units than this the cuts miss most gaps, so boundaries are also moved one by one.
    long_document: int = 128
    # From this many documents on they are visited at once, given a draw of the topics' words.
    many_documents: int = 800
    # From twice this many documents on, a default fit searches on a sample of this size.
    sample_documents: int = 800
    # A chain has settled once a sweep raises the log joint by less than this for each unit.
    settled_gain: float = 0.01
    # Sweeps by default after that. So many documents leave little doubt about the topics.
    large_n_iter: int = 12
    # Topics that a visit moves with all lengths summed out. Exchanges are cheap, and do the rest.
    n_reinsertions: int = 2
    # Up to this many topics, moving one in a visit mixes as well.
    few_topics: int = 10
    # Annealing starts as if a unit had this many words. Fewer would melt the structure away.
    first_words: float = 4.0
    # The share of the burn-in in which topics are sorted. After it they are merged and split.
    sorting_share: float = 0.5
    # The topics of the short runs for `n_components="auto"`, tried until some are left over.
    pilot_topics: tuple[int, ...] = (20, 40, 80)
    # A topic in a smaller share of the documents, or with fewer units, is no section of the plan.
    few_documents: float = 0.1
    few_units: int = 10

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
    # `score` is scaled by this power of the share of the topics that a document has. From 0.5 to
    # 1.25, a grid search chooses as well.
    share_power: float = 0.75
    # The words of a long section are far from independent, so in `order` only this many count.
    section_words: int = 10

    # Text.

    # A word must be in this many documents to say anything about what they share.
    min_documents: int = 5
    # From this many distinct words on, the text is prose, with function words and repetition.
    prose_vocabulary: int = 1000
    # A way of splitting will do if it gives the typical text this many units.
    several_units: int = 3
    # A word names a subject if documents have it at both ends this much oftener than by chance.
    subject_excess: float = 2.0
    # A word in this share of the units at both ends of the documents only costs time.
    frequent_share: float = 0.4
    # A line that reaches this far towards the margin may have been wrapped.
    full_line: float = 0.8
    # Documents that share this much of their phrases are versions of one.
    copy_overlap: float = 0.5

    # Evidence.

    # In prose, the topics together imagine the corpus's words this many times, so that function
    # words can stay. Beside vectors, words need to say less, and then form fewer stray topics.
    background_weight: float = 1.5
    background_with_vectors: float = 3.0
    # More would drown the words of a single known document.
    background_with_known: float = 1.0
    # Roles lie in lesser components than subjects do.
    vector_components: int = 96
    # So many are far from independent evidence, and together count as this many.
    independent_components: float = 20.0

    # In prose, a document's shares of the topics are as close to the usual ones as this many units
    # would bring them. Where that loosens the prior of the lengths by a factor, a segment costs
    # this many times its log.
    independent_units: float = 16.0
    segment_cost: float = 1.5

    # Known documents, in prose.

    # Together they weigh this much of the others, which would pull topics away from their names.
    known_share: float = 0.5
    # A few documents give rough word counts, so the likelihood is tempered.
    known_power: float = 0.75
    # A name's position is smoothed by this share of a document. The order tells some of it already.
    position_width: float = 0.1
    position_weight: float = 0.5
    # Where a larger share of their units return to a section, the plan's lengths say little.
    many_returns: float = 0.2
    # Sweeps by default: the chain starts near its mode.
    known_n_iter: int = 16

    # Calibration, in prose.

    # The weights in a unit's scores, from a regression on the benchmarks' headings: of the log
    # posterior, of its own words and of those nearby, and of a topic's usual share and place.
    opinion_weights: tuple[float, ...] = (0.17, 0.27, 0.5)
    share_opinion: float = 0.33
    place_opinion: float = 0.72
    least_posterior: float = 1e-4
    nearby_units: float = 2.0
    # The usual sharpness is 1 for units of this many words, and falls with this power of them.
    usual_words: float = 14.0
    usual_sharpness_power: float = 0.3
    # A few known documents are a noisy trial, so this many imagined ones have the usual result.
    usual_documents: int = 20
    # With none, half of the documents are fitted again, within these bounds. That is one draw of a
    # short run, so a whole fit would differ in only this share of the units in which it does.
    rerun_documents: tuple[int, int] = (40, 400)
    rerun_share: float = 0.75
    # More than these would only cost time.
    trial_documents: int = 12
    trial_units: int = 2000

    # Description.

    # A section, or an order of two, is usual in over this share of the documents.
    usual_share: float = 2 / 3
    # In prose, a section of the mean length is not missed if this share of the documents seem to
    # lack it, and a longer one in proportion. Nor is the disorder that this share stay within.
    common_absence: float = 0.25
    common_disorder: float = 0.92
    # What is left of a section that is gone, as a share of its usual length.
    scrap_share: float = 0.1
    # And only so many sections are missed that this share of the training documents lack any.
    most_incomplete: float = 0.3


TUNING = Tuning()
