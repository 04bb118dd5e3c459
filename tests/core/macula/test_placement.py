from dataclasses import replace

import numpy as np
import pytest

from maculamap import Corrections, Eye, Point, RefusalError, Square
from maculamap.arrays import blur
from maculamap.macula.detection import NO_MACULA, Detection, guessed_crop
from maculamap.macula.findings import FindingId
from maculamap.macula.locate import find_macula
from maculamap.macula.placement import place_macula
from maculamap.photos.photo import Photo
from support import BY_HAND

FOVEA, DISC = Point(352, 350), Point(112, 322)
REFUSED = {
    "dark": lambda rgb: rgb // 7,
    "blurred": lambda rgb: blur(rgb, 14),
    "grey": lambda rgb: rgb[..., [1, 1, 1]],
    "without a disc": lambda rgb: rgb[:, 260:],
    "blue": lambda rgb: rgb[..., ::-1],
}


@pytest.mark.parametrize("name", REFUSED)
def test_estimating_anyway_keeps_the_refusals_own_sentence_as_a_grave_warning(name, rgb):
    photo = Photo.from_rgb(np.ascontiguousarray(REFUSED[name](rgb)))
    with pytest.raises(RefusalError) as raised:
        find_macula(photo)
    findings = find_macula(photo, Corrections(crop=guessed_crop(photo))).findings
    assert (findings[0].message, findings[0].is_grave) == (str(raised.value), True)
    assert len({finding.id for finding in findings}) == len(findings)


def test_a_crop_that_misses_the_fault_keeps_the_refusal_but_a_marked_fovea_overrules_it(rgb):
    astray = Detection(Photo.from_rgb(rgb), fovea=Point(690, 350), disc=DISC)
    assert place_macula(astray, BY_HAND).findings[0] == astray.crop_refusal
    assert place_macula(astray, Corrections(fovea=FOVEA)).findings == ()


@pytest.mark.parametrize("label", [Eye.OD, "OD", "OS"])
def test_the_discs_side_is_nasal_whatever_the_label_says(label, estimator, estimate, rgb):
    labelled = estimator.estimate(rgb, Corrections(eye=label))
    assert labelled.macula.eye is Eye(label)
    assert labelled.macula.directions_eye is Eye.OS
    for name, reading in estimate.sectors().items():  # The warning widens only the intervals.
        assert labelled.sectors()[name].value_um == reading.value_um
    disagrees = [finding.id is FindingId.EYE_DISAGREES for finding in labelled.findings]
    assert disagrees == ([True] if label == "OD" else [])


def test_a_disc_without_a_fovea_gives_the_side_of_a_crop_by_hand(rgb):
    detection = Detection(Photo.from_rgb(rgb), disc=DISC, why_no_fovea=NO_MACULA)
    chosen = replace(BY_HAND, eye=Eye.OD)
    assert place_macula(detection, chosen).directions_eye is Eye.OS
    below_the_disc = replace(chosen, crop=Square(Point(130, 520), 200))
    assert place_macula(detection, below_the_disc).pictured_eye is None


def test_a_macula_gives_its_crop_at_any_size(estimate):
    macula = estimate.macula
    assert macula.patch_at(192).rgb.shape == (192, 192, 3)
    assert macula.patch_at(192).rgb.mean() == pytest.approx(macula.patch.rgb.mean(), abs=0.5)
