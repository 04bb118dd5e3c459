from dataclasses import replace

import numpy as np
import pytest

from maculamap import Eye, RefusalError
from maculamap.evaluation.agreement import agreement_of
from maculamap.oct.maps import OctMap
from support import with_map


def flat(thickness_um, side=128):
    return np.full((side, side), thickness_um, np.float32)


@pytest.mark.parametrize("side", [49, 256])
def test_a_map_of_any_resolution_is_compared_where_it_reaches(estimate, side):
    oct_map = OctMap(flat(790, side), field_mm=3.5, eye=estimate.macula.eye)
    agreement = agreement_of(with_map(estimate, flat(400)), oct_map)
    assert (agreement.error.model_um, agreement.error.covered_share) == pytest.approx((390, 0))
    assert agreement.error.values == np.isfinite(agreement.difference_um).sum() == 64**2
    assert len(agreement.sectors) == 5
    assert agreement.sectors["centre"].oct_um == pytest.approx(790, abs=0.01)


def test_maps_that_may_show_different_retina_are_not_compared(estimate):
    own = OctMap(flat(250), eye=estimate.macula.eye)
    (other_eye,) = set(Eye) - {own.eye}
    for changes, cause in [
        ({"eye": other_eye}, "other eye"),
        ({"eye": None}, "OCT's eye"),
        ({"fovea": (2, 2)}, "do not overlap"),
    ]:
        with pytest.raises(RefusalError, match=cause):
            agreement_of(estimate, replace(own, **changes))
