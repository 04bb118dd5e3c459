"""Cut the macula out of a photo, so that nothing but retina is left of it."""

from dataclasses import dataclass, replace

import cv2

from maculamap.datasets.cropping import detect_unless_cropped
from maculamap.datasets.importing.records import PhotoRecord
from maculamap.datasets.pairs import PAIR_GRID
from maculamap.errors import RefusalError
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Square
from maculamap.macula.findings import FindingId
from maculamap.macula.locate import detect
from maculamap.macula.placement import Corrections, place_macula

CROP_PX = 384
"""The largest side of an imported crop, which is twice what any network takes."""
RULES_OUT = frozenset({FindingId.EYE_DISAGREES, FindingId.OFF_CENTRE, FindingId.WRONG_SIZE})
"""A photo with one of these warnings is left out: its scan may show other retina."""
WRITING = "There is writing on the macula, which may name the patient."


@dataclass(frozen=True)
class AnonymousCrop:
    png: bytes
    """The 7 mm around the fovea, black beyond the retina, in a file that holds pixels alone."""
    eye: Eye | None
    warnings: int


def cut_macula(record: PhotoRecord) -> AnonymousCrop:
    """The photo's macula. Raises PhotoError, or RefusalError if it is not fit to learn from."""
    photo, corrections = record.read(), record.corrections
    photo = replace(photo, details=replace(photo.details, eye=record.details.eye))
    is_untouched = corrections == Corrections(eye=corrections.eye)
    detection = detect_unless_cropped(photo) if is_untouched else detect(photo, corrections)
    if detection is None:
        corrections = replace(corrections, whole=True)
    macula = place_macula(detection or detect(photo, corrections), corrections)
    for finding in macula.findings:
        if finding.is_grave or finding.id in RULES_OUT:
            raise RefusalError(finding.message)
    side_px = macula.crop.size_px * FIELD_MM / macula.field_mm
    square = Square(macula.fovea or macula.crop.centre, side_px)
    if macula.photo.has_writing_in(square):
        raise RefusalError(WRITING)
    size_px = min(max(round(side_px), PAIR_GRID.size_px), CROP_PX)
    # A picture that is a crop already has retina in its corners, where a camera would write.
    cut = macula.photo.patch if corrections.whole else macula.photo.anonymous_patch
    bgr = cv2.cvtColor(
        cut(square, size_px, 2 if size_px < CROP_PX else 1).retina, cv2.COLOR_RGBA2BGR
    )
    return AnonymousCrop(cv2.imencode(".png", bgr)[1].tobytes(), macula.eye, len(macula.findings))
