import math

from hypothesis import given

from maculamap import Point, RefusalError
from maculamap.macula.detection import Detection
from maculamap.macula.finder import Landmarks
from maculamap.macula.findings import FindingId
from maculamap.macula.placement import MIN_CROP_PX, place_macula
from maculamap.photos.photo import Photo
from strategies import corrections, quick

FOVEA, DISC = Point(352, 350), Point(112, 322)


@quick
@given(corrections)
def test_any_corrections_give_a_macula_that_is_flagged_if_misplaced_or_a_refusal_with_cause(
    rgb, chosen
):
    photo, refusal = Photo.from_rgb(rgb), None
    try:
        macula = place_macula(Detection(photo, fovea=FOVEA, disc=DISC), chosen)
    except RefusalError as error:
        refusal = error.id
    fovea, disc = chosen.fovea or FOVEA, chosen.disc or DISC
    crop = chosen.crop or Landmarks(fovea, disc).crop
    if refusal == FindingId.MARKS_TOO_CLOSE:
        assert math.dist(fovea, disc) < MIN_CROP_PX
    elif refusal and chosen.places_the_crop:
        assert not photo.patch(crop, 128).inside.any()
    elif refusal:
        # Only a moved disc can spoil the crop without the user having placed it.
        assert chosen.disc
    else:
        off_mm = math.dist(macula.fovea_place, (0.5, 0.5)) * macula.field_mm
        is_in_place = 6 <= macula.field_mm <= 8 and off_mm <= 0.75
        assert (macula.grid is not None) == is_in_place
        assert is_in_place or any("no sector numbers" in warning for warning in macula.warnings)
        assert macula.patch.inside.any()
