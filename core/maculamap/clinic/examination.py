"""One photo with everything known about it. Views show one of these whole, so none can mix two."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from maculamap.clinic.keys import ReviewKey, review_key, stamp_of
from maculamap.clinic.review import Review
from maculamap.clinic.store import Store
from maculamap.errors import PhotoError, RefusalError, StoreError
from maculamap.estimate.estimator import Estimate, estimate_macula
from maculamap.estimate.model import Model
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Square
from maculamap.macula.detection import Detection, guessed_crop
from maculamap.macula.finder import Landmarks
from maculamap.macula.locate import detect
from maculamap.macula.placement import Corrections, place_macula
from maculamap.photos.details import Details, Patient
from maculamap.photos.patterns import NamePattern
from maculamap.photos.photo import Photo
from maculamap.photos.reading import load_photo

NOT_IDENTIFIED = "Patient not identified"
CANNOT_SHOW_CHANGE = "An estimate cannot show change between visits."


@dataclass(frozen=True, eq=False)
class Examination:
    path: Path
    source: Photo
    """The photo as its file holds it."""
    detection: Detection
    review: Review
    estimate: Estimate | None = None
    refusal: str = ""
    """Why there is no estimate."""
    key: ReviewKey | None = None
    """The review's key in the store; None where it is not a stored one."""
    header: Details | None = None
    """What a stored photo's file says without its name."""

    @property
    def photo(self) -> Photo:
        """The photo after the review's turn, in whose pixels the crop and the marks lie."""
        return self.detection.photo

    @property
    def patient(self) -> Patient | None:
        return self.review.patient or self.photo.details.patient

    @property
    def patient_label(self) -> str:
        return self.patient.label if self.patient else NOT_IDENTIFIED

    @property
    def eye(self) -> Eye | None:
        if self.estimate:
            return self.estimate.macula.eye
        landmarks = self.landmarks
        return (
            self.review.corrections.eye
            or self.photo.details.eye
            or (landmarks.eye if landmarks else None)
        )

    @property
    def eye_label(self) -> str:
        return self.eye.label if self.eye else "Eye unknown"

    @property
    def details(self) -> Details:
        """The file's details, with the patient, the date and the eye as the viewer shows them."""
        taken = self.review.taken or self.photo.details.taken
        return replace(self.photo.details, patient=self.patient, taken=taken, eye=self.eye)

    @property
    def landmarks(self) -> Landmarks | None:
        corrections = self.review.corrections
        fovea, disc = (
            corrections.fovea or self.detection.fovea,
            corrections.disc or self.detection.disc,
        )
        return Landmarks(fovea, disc) if fovea and disc and fovea != disc else None

    @property
    def px_per_mm(self) -> float | None:
        """The photo's scale; None where nothing gives it one."""
        if self.estimate and (self.landmarks or self.review.corrections.whole):
            return self.estimate.macula.crop.size_px / self.estimate.macula.field_mm
        return self.landmarks.px_per_mm if self.landmarks else None

    @property
    def crop_or_guess(self) -> Square:
        """The crop, or for a refused photo a square for the user to start from."""
        if self.estimate:
            return self.estimate.macula.crop
        corrections = self.review.corrections
        guess = guessed_crop(self.photo, corrections.fovea)
        return corrections.crop or (self.landmarks.crop if self.landmarks else guess)

    def revised(self, review: Review, model: Model) -> "Examination":
        """This photo with another review, and the estimate or the refusal that follows from it."""
        if (turn := review.corrections.turn) is not self.detection.turn:
            detection = detect(self.source, Corrections(turn=turn))
            return replace(self, detection=detection, estimate=None, refusal="").revised(
                review, model
            )
        is_up_to_date = self.estimate.model is model if self.estimate else bool(self.refusal)
        if is_up_to_date and review.corrections == self.review.corrections:
            return replace(self, review=review)
        try:
            macula = place_macula(self.detection, review.corrections)
        except RefusalError as error:
            return replace(self, review=review, estimate=None, refusal=str(error))
        return replace(self, review=review, estimate=estimate_macula(macula, model), refusal="")


def read_photo(path: Path, pattern: NamePattern) -> Photo:
    """A photo, with what its file's name adds to its header."""
    photo = load_photo(path)
    return replace(photo, details=pattern.apply(path, photo.details))


def examine(path: Path, review: Review, model: Model, photo: Photo | None = None) -> Examination:
    """Estimate a photo, read from its file unless given. Raises PhotoError if it is unreadable."""
    photo = photo or load_photo(path)
    return Examination(path, photo, detect(photo, review.corrections), review).revised(
        review, model
    )


def examine_stored(
    path: Path,
    store: Store,
    pattern: NamePattern,
    model: Model,
    give_way: Callable[[], object] = lambda: None,
) -> Examination:
    """Read and estimate a photo, with its saved review. A broken store does not hide the photo.

    `give_way` is called between the slow steps. Raises PhotoError if the file is unreadable.
    """
    stamp, photo = stamp_of(path), load_photo(path)
    header = replace(photo.details, dicom_study=())
    photo = replace(photo, details=pattern.apply(path, photo.details))
    key = review_key(path, photo)
    if key.stamp != stamp:
        raise PhotoError("The file changed while it was being read.")
    try:
        review = store.find(key).review
    except StoreError:
        review = Review()
    give_way()
    detection = detect(photo, Corrections(turn=review.corrections.turn))
    give_way()
    examination = Examination(path, photo, detection, review, key=key, header=header)
    return examination.revised(review, model)


@dataclass(frozen=True)
class Pairing:
    is_same_patient: bool | None
    """Whether both are of one patient; None where that cannot be told."""
    are_both_eyes: bool
    differences: tuple[str, ...] = ()
    """What sets the two apart, where a shared ID or name makes them look like one."""

    @property
    def shows_sectors(self) -> bool:
        """Whether sectors may be shown: not where these might be two visits of one eye."""
        return self.are_both_eyes or self.is_same_patient is False

    @property
    def can_share_a_report(self) -> bool:
        return self.are_both_eyes and self.is_same_patient is True

    @property
    def warning(self) -> str:
        but = f": their files differ in {', '.join(self.differences)}" if self.differences else ""
        who = {
            True: "",
            False: f"These are different patients{but}.",
            None: "A patient is not identified by an ID, so these may be different patients.",
        }[self.is_same_patient]
        return f"{who} {'' if self.shows_sectors else CANNOT_SHOW_CHANGE}".strip()


def pairing_of(first: Examination, second: Examination, *, are_joined: bool = False) -> Pairing:
    """`are_joined` says that a reader has confirmed that the two patients are one."""
    one, other = first.patient or Patient(), second.patient or Patient()
    differences = [] if are_joined else one.differences(other)
    look_alike = any(
        fact in one.facts and one.facts[fact] == other.facts.get(fact) for fact in ("ID", "name")
    )
    return Pairing(
        is_same_patient=False if differences else are_joined or one.is_same(other) or None,
        are_both_eyes={first.eye, second.eye} == set(Eye),
        differences=tuple(differences) if look_alike else (),
    )
