"""Detect the landmarks in a photo, and its faults, before the user marks anything."""

from dataclasses import dataclass, replace
from functools import cached_property

from maculamap.bundles.runners import Network
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.shapes import Point, Square
from maculamap.macula.editing import judge_editing, shows_two_eyes
from maculamap.macula.finder import PLAUSIBLE, SURE, LandmarkPrediction, Landmarks, find_landmarks
from maculamap.macula.findings import Finding, FindingId, Severity, first_refusal, refusal
from maculamap.macula.quality import QUALITY_PX, judge_crop, judge_photo, measure_quality
from maculamap.macula.turns import Turn
from maculamap.photos.photo import Photo

EDGE_MM = 0.3
"""A fovea this near the photo's edge may as well lie beyond it."""
CLEAR_FOVEA = 0.97
NO_TRACE = 0.2
"""A picture is no fundus if it has no aperture, and neither landmark has this chance."""
USUAL_CROP_SHARE = 0.52
"""The share of a 45° photo's width that 7 mm takes."""

NO_MACULA = refusal(
    FindingId.NO_MACULA,
    "No macula was found; if this is a fundus photo, mark the fovea or place the crop by hand.",
)
NO_LANDMARKS = refusal(
    FindingId.NOT_A_FUNDUS,
    "This does not look like a fundus photo: it shows no macula and no optic disc.",
)
DISC_ALONE = refusal(
    FindingId.DISC_ALONE, "The photo shows the optic disc alone; the macula lies outside it."
)
MACULA_ALONE = refusal(
    FindingId.NO_DISC,
    "No optic disc was found to give the scale; mark the fovea and the disc, "
    "or place the crop by hand.",
)
SIDEWAYS = refusal(FindingId.SIDEWAYS, "The photo lies on its side; turn it upright.")
UPSIDE_DOWN = Finding(
    FindingId.UPSIDE_DOWN,
    "The photo looks upside down or flipped top to bottom, so superior and inferior may be "
    "swapped, and it may be of the other eye.",
    Severity.GRAVE,
)
APPROXIMATE_FOVEA = Finding(
    FindingId.APPROXIMATE_FOVEA,
    "The fovea cannot be seen clearly, so its place is approximate: "
    "it was judged from the disc and the vessels.",
)


@dataclass(frozen=True, eq=False)
class Detection:
    """The landmarks that were found in a photo. One is None where the finder was unsure of it."""

    photo: Photo
    """The turned photo. Every position is in its pixels."""
    turn: Turn = Turn.NONE
    fovea: Point | None = None
    disc: Point | None = None
    fault: Finding | None = None
    """A refusal of the whole picture, which marking the fovea does not lift."""
    why_no_fovea: Finding | None = None
    cautions: tuple[Finding, ...] = ()
    """The warnings that hold wherever the crop is put."""

    @property
    def landmarks(self) -> Landmarks | None:
        return Landmarks(self.fovea, self.disc) if self.fovea and self.disc else None

    @property
    def upright_turn(self) -> Turn | None:
        """The `Corrections.turn` that would put the photo upright; None if it looks upright."""
        return next((one.turn for one in (self.fault, *self.cautions) if one and one.turn), None)

    @cached_property
    def crop_refusal(self) -> Finding | None:
        """Why the crop around these landmarks cannot be estimated, if it cannot."""
        if self.landmarks is None:
            return None
        px_per_mm = self.landmarks.scale(self.photo.details.mm_per_px)
        crop = Square(self.landmarks.fovea, FIELD_MM * px_per_mm)
        return _refusal_of(self.photo, crop, sees_fovea=APPROXIMATE_FOVEA not in self.cautions)


def detect_landmarks(source: Photo, finder: Network, turn: Turn = Turn.NONE) -> Detection:
    """Turn a photo, and find its landmarks and faults."""
    photo = turn.apply(source)
    prediction = find_landmarks(photo, finder)
    # Other pictures lack shading too, so edits are looked for only where a disc was found, or
    # where none could be, because a filter's harsh edges were blanked as writing.
    # Two eyes confuse the finder, but their outline is evidence enough.
    is_judged = prediction.disc.chance >= PLAUSIBLE or photo.has_writing
    edits = judge_editing(photo) if is_judged or shows_two_eyes(photo) else []
    fault = first_refusal(edits) or judge_photo(photo) or _sideways(photo, prediction, finder, turn)
    cautions = [] if fault else edits
    found, is_disc_alone = prediction.landmarks, _is_disc_alone(photo, prediction)
    if is_disc_alone or not prediction.is_plausible:
        why = fault or (DISC_ALONE if is_disc_alone else _why_unsure(photo, prediction, edits))
        is_sure = prediction.disc.chance >= SURE and not prediction.is_sideways
        disc = found.disc if is_sure else None
        return Detection(photo, turn, None, disc, fault, why, tuple(cautions))
    if prediction.is_upside_down:
        # A flip keeps the eye, so it is the likelier cause where the file names the same one.
        upright = Turn.FLIP if photo.details.eye is found.eye else Turn.HALF
        cautions.append(replace(UPSIDE_DOWN, turn=turn.then(upright)))
    if prediction.is_approximate:
        cautions.append(APPROXIMATE_FOVEA)
    return Detection(photo, turn, found.fovea, found.disc, fault, cautions=tuple(cautions))


def guessed_crop(photo: Photo, centre: Point | None = None) -> Square:
    """A crop of the usual size, for a photo without landmarks."""
    field = photo.field_square
    return Square(centre or field.centre, field.size_px * USUAL_CROP_SHARE)


def _sideways(
    photo: Photo, prediction: LandmarkPrediction, finder: Network, turn: Turn
) -> Finding | None:
    """The refusal of a photo whose landmarks lie above one another, and are found once turned."""
    if not prediction.is_sideways:
        return None
    turned = find_landmarks(Turn.CLOCKWISE.apply(photo), finder)
    upright = Turn.ANTICLOCKWISE if turned.is_upside_down else Turn.CLOCKWISE
    return replace(SIDEWAYS, turn=turn.then(upright)) if turned.is_plausible else None


def _is_disc_alone(photo: Photo, prediction: LandmarkPrediction) -> bool:
    if not prediction.is_plausible:
        return prediction.shows_disc_alone
    found = prediction.landmarks
    around = Square(found.fovea, 2 * EDGE_MM * found.px_per_mm)
    return not (photo.patch(around, 2, 1).inside.all() or photo.has_writing_in(around))


def _why_unsure(photo: Photo, prediction: LandmarkPrediction, edits: list[Finding]) -> Finding:
    """The most specific refusal for a photo whose landmarks were not found."""
    if cause := _refusal_of(photo, guessed_crop(photo), sees_fovea=False):
        return cause
    if prediction.fovea.chance >= CLEAR_FOVEA and prediction.disc.chance < PLAUSIBLE:
        return MACULA_ALONE
    if max(prediction.fovea.chance, prediction.disc.chance) < NO_TRACE and not photo.has_aperture:
        return NO_LANDMARKS
    return replace(edits[0], severity=Severity.REFUSAL) if edits else NO_MACULA


def _refusal_of(photo: Photo, crop: Square, *, sees_fovea: bool) -> Finding | None:
    quality = measure_quality(photo.patch(crop, QUALITY_PX))
    return first_refusal(judge_crop(quality, crop.size_px, sees_fovea=sees_fovea))
