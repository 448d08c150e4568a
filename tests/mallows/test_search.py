import numpy as np

from skstruct._mallows._search import Themes, regroup
from tests.mallows.helpers import make_sampler


def test_regrouping_mends_a_shared_theme_and_a_shared_topic():
    themes = np.repeat([0, 1, 2], [8, 4, 4])
    sampler = make_sampler([5 * np.eye(3, dtype=int)[themes]] * 4, 3, None, (1.0, 0.1))
    layouts = sampler.state.layouts
    layouts.lengths[:] = (3, 5, 8)
    sampler.state.adopt(layouts)
    mended = regroup(sampler.rng, Themes(sampler.state, None), layouts, 1.0)
    assert np.take_along_axis(mended.lengths, mended.orders, axis=1).tolist() == [[8, 4, 4]] * 4
    sampler.state.adopt(mended)
    assert regroup(sampler.rng, Themes(sampler.state, None), mended, 1.0) is None
