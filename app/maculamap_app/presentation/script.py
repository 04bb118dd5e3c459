"""The captions and movements of each kind of story. A caption says only what is true of its eye.

A `Pose` says where everything in a frame stands, and a show moves by blending one into the next.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from maculamap.clinic.review import Review
from maculamap.estimate.estimator import Estimate
from maculamap.geometry.laterality import Eye
from maculamap.signs.names import Sign
from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap_app.drawing.oct_comparison import OctComparison
from maculamap_app.drawing.scenes import HARDLY_UM, is_an_average, stage_changes_um
from maculamap_app.drawing.summary import NOT_RULED_OUT
from maculamap_app.presentation.playlists import StepKind
from maculamap_app.presentation.subjects import Subject, SubjectKind

EYES = {Eye.OD: "a right eye", Eye.OS: "a left eye", None: "an eye"}
SHAPES = {
    "Healthy pit": ("a healthy macula", "A healthy one dips into a pit at the fovea."),
    "Oedema": ("a swollen macula", "In oedema, leaked fluid fills the pit and blurs the sight."),
    "Macular hole": ("a macular hole", "A hole opens at the fovea, and the rim around it swells."),
}
"""What each illustration is, and what to see in it."""
STRIPES = "Under the stripes, a photo cannot tell the thickness."
FURTHEST_CUT = 0.78


@dataclass(frozen=True)
class Pose:
    """How far each movement has gone, from 0 to 1."""

    zoom: float = 0
    """From the whole photo to the crop."""
    fovea: float = 0
    disc: float = 0
    outline: float = 0
    """The crop's square on the whole photo."""
    enhanced: float = 0
    signs: float = 0
    network: float = 0
    stage: float = 0
    """Counts the U-Nets that the map has passed, and one more for the estimate."""
    tilt: float = 0
    height: float = 0
    colours: float = 0
    """From the photo to the map's colours."""
    interval: float = 0
    centre: float = 0
    """The central thickness, written with its interval."""
    cut: float = 0
    """How much of the map is cut away, from its inferior edge."""
    profile: float = 0
    apart: float = 0
    """From one macula to two side by side."""
    facing: float = 0
    """How far the view has come round and down, to face a cut."""

    def towards(self, other: "Pose", share: float) -> "Pose":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Pose(*(start * (1 - share) + end * share for start, end in pairs))


@dataclass(frozen=True)
class StoryStep:
    """One caption, and the movements that go with it."""

    kind: StepKind
    caption: str
    note: str
    """A smaller line under the caption, for those who stop."""
    moves: tuple[tuple[float, Pose], ...]
    """Each takes so many seconds to reach its pose, at the usual pace."""
    rest_s: float

    @property
    def last_pose(self) -> Pose:
        return self.moves[-1][1]

    @property
    def moving_s(self) -> float:
        return sum(seconds for seconds, _ in self.moves)

    @property
    def is_wide(self) -> bool:
        """Whether its pictures take the whole width, so that the caption stands above them."""
        return bool(self.last_pose.network or self.last_pose.apart)

    def pose_at(self, seconds: float, start: Pose) -> Pose:
        for length_s, pose in self.moves:
            if seconds < length_s:
                return start.towards(pose, eased(seconds, 0, length_s))
            seconds, start = seconds - length_s, pose
        return start


def eased(value: float, start: float, end: float) -> float:
    """From 0 at `start` to 1 at `end`, slowly at both."""
    share = min(max((value - start) / (end - start), 0), 1)
    return share * share * (3 - 2 * share)


def one_eye(subject: Subject, estimate: Estimate, review: Review) -> Iterator[StoryStep]:
    macula, pose = estimate.macula, Pose(zoom=1)
    if not review.corrections.whole:
        yield from _finding_the_macula(estimate, review)
    generator = estimate.model.generator
    is_enhanced = generator.is_encoded or generator.method.preprocessing != "none"
    yield StoryStep(
        StepKind.ENHANCED,
        "This flat picture is all that the networks see.",
        "Its contrast is enhanced, so that faint details stand out." * is_enhanced,
        ((1.4, replace(pose, enhanced=1)),),
        3,
    )
    yield StoryStep(
        StepKind.SIGNS, *_signs(subject, estimate), ((1.6, replace(pose, signs=1)),), 4.5
    )
    yield from _through_the_network(estimate)

    flat = replace(pose, stage=len(estimate.stages_um) + 1)
    rise = _rise(flat)
    caption = "Thickness becomes height: the higher, the thicker."
    yield StoryStep(StepKind.RELIEF, caption, _doubts([estimate]), ((1.2, flat), *rise), 4)
    halved = replace(
        rise[-1][1], cut=min(max(1 - macula.fovea_place[1], 0), FURTHEST_CUT), facing=1
    )
    is_cut_off = np.nanmax(estimate.high_um) >= MAX_THICKNESS_UM
    yield StoryStep(
        StepKind.INTERVAL,
        "A photo leaves doubt. The glass shows how much.",
        "It is the 90% interval, in which the true surface is likely to lie."
        + f" Its top is cut off at {MAX_THICKNESS_UM:.0f} µm." * bool(is_cut_off)
        + f" {_interval_note([subject])}".rstrip(),
        ((1.3, halved), (1.3, replace(halved, interval=1, centre=1))),
        4.5,
    )
    yield _sweep("A cut sweeps through the estimate, and shows its profile.", halved, [subject])


def another_eye(subject: Subject, estimate: Estimate) -> Iterator[StoryStep]:
    """What is different about an eye, for those who have seen the whole story."""
    flat, (caption, note) = Pose(zoom=1), _signs(subject, estimate)
    note = f"This is the macula of {EYES[estimate.macula.eye]}. {note}".rstrip()
    yield StoryStep(
        StepKind.SIGNS, caption, note, ((0.8, flat), (1.6, replace(flat, signs=1))), 3.5
    )
    *rise, (seconds, risen) = _rise(flat)
    moves = (0.8, flat), *rise, (seconds, replace(risen, centre=1))
    note = f"{_doubts([estimate])} {_interval_note([subject])}".strip()
    yield StoryStep(StepKind.RELIEF, "Its estimate rises into 3D.", note, moves, 5)


def beside_oct(comparison: OctComparison, before: Pose) -> StoryStep:
    assert comparison.agreement
    error = comparison.agreement.error
    note = (
        f"The estimate is off by {error.model_um:.0f} µm on average, "
        f"and a guess without the photo by {error.average_eye_um:.0f} µm."
    )
    if comparison.is_training_photo:
        note += " The model learned from this photo, which flatters it."
    apart = replace(before, cut=0, centre=0, profile=0, facing=0, apart=1)
    caption = "The estimate, beside what an OCT scanner measured."
    return StoryStep(StepKind.OCT, caption, note, ((1.8, apart),), 7)


def illustration(subject: Subject) -> Iterator[StoryStep]:
    flat = Pose(zoom=1, colours=1)
    rise = _rise(flat)
    caption = f"This is {_described(subject, None)}."
    yield StoryStep(StepKind.RELIEF, caption, _lessons([subject]), ((0.6, flat), *rise[:1]), 4)
    caption = "A cut sweeps through the drawing, and shows its profile."
    yield _sweep(caption, replace(rise[-1][1], cut=0.5), [subject])


def side_by_side(
    subjects: Sequence[Subject], estimates: Sequence[Estimate | None]
) -> Iterator[StoryStep]:
    first, second = map(_described, subjects, estimates)
    caption, flat = f"{first[0].upper()}{first[1:]}, beside {second}.", Pose(zoom=1, apart=1)
    known = [one for one in estimates if one]
    if len(known) == len(estimates):
        note = "A sign is not a diagnosis, and to see none does not rule out swelling."
        yield StoryStep(
            StepKind.SIGNS, caption, note, ((1, flat), (1.2, replace(flat, signs=1))), 3.5
        )
        caption = "Their estimates rise into 3D, on one scale."
    else:
        flat = replace(flat, colours=1)
    rise = _rise(flat)
    note = _doubts(known) or _lessons(subjects)
    yield StoryStep(StepKind.RELIEF, caption, note, ((0.6, flat), *rise), 6)
    caption = "One cut sweeps through both, and shows their profiles."
    yield _sweep(caption, replace(rise[-1][1], cut=0.5), subjects)


def _finding_the_macula(estimate: Estimate, review: Review) -> Iterator[StoryStep]:
    macula = estimate.macula
    yield StoryStep(
        StepKind.PHOTO,
        f"This is the back of {EYES[macula.eye]}. How thick is its retina?",
        "Swelling can cost sight. To measure it takes an OCT scanner, which many clinics lack.",
        ((1, Pose()),),
        4.5,
    )
    if macula.fovea and macula.disc:
        both = "the optic disc and the fovea"
        is_marked = review.corrections.fovea or review.corrections.disc
        yield StoryStep(
            StepKind.LANDMARKS,
            f"Here are {both}, as marked by hand." if is_marked else f"The program finds {both}.",
            "The optic nerve starts at the disc. The fovea is the centre of sharp sight.",
            ((1, Pose(disc=1)), (1, Pose(disc=1, fovea=1))),
            3,
        )
    yield StoryStep(
        StepKind.ZOOM,
        "It closes in on the macula.",
        f"We read with this part of the retina. The square is {macula.field_mm:.0f} mm wide.",
        ((0.8, Pose(outline=1)), (1.8, Pose(zoom=1))),
        1.8,
    )


def _signs(subject: Subject, estimate: Estimate) -> tuple[str, str]:
    if not estimate.signs:
        return f"The program sees no signs in the macula, {NOT_RULED_OUT}.", ""
    listed = ", and ".join(sign.label for sign in estimate.signs)
    caption = f"The program marks signs: {listed}."
    if subject.kind is SubjectKind.DRAWN_SAMPLE:
        caption = f"It takes the drawn lesions for {listed}."
    leaks = "Both come from leaking blood vessels. " * ([*estimate.signs] == [Sign.VASCULAR])
    return caption, f"{leaks}A sign is not a diagnosis."


def _through_the_network(estimate: Estimate) -> Iterator[StoryStep]:
    """A step for the first U-Net, for each later one that changes the map, and for the estimate."""
    count, pose = len(estimate.stages_um), Pose(zoom=1, enhanced=1, network=1)
    idle = []
    for number, change_um in enumerate(stage_changes_um(estimate), start=1):
        most_um = float(np.nanmax(abs(change_um)))
        amount, move = f"by up to {most_um:.0f} µm", (1.8, replace(pose, stage=number))
        if number == 1:
            caption = "A neural network, called a U-Net, maps the thickness."
            if estimate.model.generator.is_encoded:
                caption = "One network reads the photo, and a U-Net maps what it found."
            note = (
                f"The map differs from a typical eye's {amount}. "
                "1 µm is a thousandth of a millimetre."
            )
            yield StoryStep(StepKind.NETWORK, caption, note, ((1.5, pose), move), 3.5)
        elif most_um < HARDLY_UM:
            idle.append(f"U-Net {number}")
        else:
            caption = f"U-Net {number} changes that map {amount}."
            note = "Orange is where it adds thickness, and blue where it takes some away."
            yield StoryStep(StepKind.NETWORK, caption, note, (move,), 1.8)
    caption = "The last U-Net's map is the estimate."
    if is_an_average(estimate.model):
        caption = f"The average of the {count} maps is the estimate."
    note = f"In this eye, {' and '.join(idle)} changed next to nothing." * bool(idle)
    move = 1.2 * (1 + len(idle)), replace(pose, stage=count + 1)
    yield StoryStep(StepKind.NETWORK, caption, note, (move,), 2.5)


def _doubts(estimates: Sequence[Estimate]) -> str:
    return STRIPES * any(one.hatched.any() for one in estimates)


def _interval_note(subjects: Sequence[Subject]) -> str:
    """The note on a narrow interval. Beside a wide one or a drawing, it says which is meant."""
    notes = [one.scene.summary.interval_note if one.scene.summary else "" for one in subjects]
    if len(set(notes)) > 1:
        return f"On the {'left' if notes[0] else 'right'}: {max(notes)}"
    return notes[0]


def _lessons(subjects: Sequence[Subject]) -> str:
    drawn = (one for one in subjects if one.kind is SubjectKind.ILLUSTRATION)
    return " ".join(SHAPES[one.scene.short_title][1] for one in drawn)


def _rise(flat: Pose) -> tuple[tuple[float, Pose], ...]:
    """The picture leans back as it rises, stays a moment, and takes on the map's colours."""
    risen = replace(flat, tilt=1, height=1)
    return (2.4, risen), (1.2, risen), (1.3, replace(risen, colours=1))


def _sweep(caption: str, halved: Pose, subjects: Sequence[Subject]) -> StoryStep:
    """From the near edge to beyond the fovea, and back to rest on it."""
    end = replace(halved, profile=1, facing=1)
    moves = (1.3, replace(end, cut=0.04)), (3.4, replace(end, cut=FURTHEST_CUT)), (1.5, end)
    return StoryStep(StepKind.CUT, caption, _interval_note(subjects), moves, 2.5)


def _described(subject: Subject, estimate: Estimate | None) -> str:
    if estimate is None:
        return f"a drawing of {SHAPES[subject.scene.short_title][0]}"
    if subject.kind is SubjectKind.DRAWN_SAMPLE:
        return "a macula with drawn lesions"
    if subject.kind is SubjectKind.HEALTHY_SAMPLE:
        return "a healthy macula"
    return "a macula with signs of disease" if estimate.signs else "a macula with no signs seen"
