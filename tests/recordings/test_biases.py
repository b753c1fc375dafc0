import pytest

from evstudio import InputError
from evstudio.recordings.biases import DAVIS_PIXEL_BIASES, current_pa, thresholds, with_threshold

DEFAULTS = {spec.name: spec.default for spec in DAVIS_PIXEL_BIASES}


def test_libcaers_defaults_give_the_known_thresholds():
    assert current_pa((5, 255)) == 387_500
    assert thresholds(DEFAULTS) == pytest.approx((0.283, -0.262), abs=0.001)


@pytest.mark.parametrize("threshold", [0.05, 0.1, 0.2, 0.35, 0.55])
def test_a_threshold_sets_both_comparators_and_nothing_else(threshold):
    biases = with_threshold(DEFAULTS, threshold)
    assert thresholds(biases) == pytest.approx((threshold, -threshold), abs=0.002)
    assert {name for name in biases if biases[name] != DEFAULTS[name]} <= {"On", "Off"}


def test_impossible_thresholds_are_refused():
    assert thresholds(DEFAULTS | {"Off": (4, 0)}) is None
    with pytest.raises(InputError, match=r"up to 0\.58"):
        with_threshold(DEFAULTS, 0.9)
    with pytest.raises(InputError, match="needs a DAVIS"):
        with_threshold({"on": (9,)}, 0.2)
