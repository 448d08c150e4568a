import pytest

from skstruct.exceptions import ParameterWarning
from tests.cases import CASES


def test_a_warning_points_at_the_callers_line():
    case = CASES["ihmm"]
    model = case.fit().set_params(warm_start=True)
    with pytest.warns(ParameterWarning, match="kept no chains") as caught:
        model.fit_predict(case.texts)
    assert caught[0].filename == __file__
