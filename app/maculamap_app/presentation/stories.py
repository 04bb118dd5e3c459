"""A slide's story: its maculae, and the steps that tell of them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from maculamap.arrays import Array
from maculamap.clinic.examination import Examination
from maculamap.errors import PhotoError
from maculamap.estimate.estimator import Estimate
from maculamap.estimate.readings import Reading
from maculamap.thickness.etdrs import Sector
from maculamap_app.drawing.map_picture import surface_picture
from maculamap_app.drawing.oct_comparison import OctComparison, compare_with_oct
from maculamap_app.drawing.scenes import CHANGE, Scene, stage_changes_um
from maculamap_app.drawing.summary import ONLY_THE_MACULA, hatched_regions
from maculamap_app.presentation import script
from maculamap_app.presentation.playlists import Playlist, Slide, StepKind
from maculamap_app.presentation.script import StoryStep
from maculamap_app.presentation.subjects import (
    Setting,
    Subject,
    SubjectKind,
    load_subject,
    subject_of,
)

STAGE_PX = 448


@dataclass(frozen=True, eq=False)
class NetworkPictures:
    """The pictures of a map on its way through the U-Nets."""

    has_encoder: bool
    jobs: tuple[str, ...]
    changes: tuple[Array, ...]
    maps: tuple[Array, ...]
    """The typical eye, the map after each U-Net, and the estimate."""


@dataclass(frozen=True, eq=False)
class Story:
    subjects: tuple[Subject, ...]
    """One macula, or two. In one eye's story, the second is its OCT."""
    steps: tuple[StoryStep, ...]
    network: NetworkPictures | None = None
    centre: Reading | None = None
    """The central sector. It is `range_only` where it is hatched, too."""

    @property
    def caveat(self) -> str:
        lines = [line for one in self.subjects for line in one.scene.cautions]
        lines += [ONLY_THE_MACULA for one in self.subjects if one.pictures]
        return " ".join(dict.fromkeys(lines))

    @property
    def alert(self) -> str:
        return " ".join(dict.fromkeys(one.alert for one in self.subjects if one.alert))


def load_story(
    slide: Slide,
    setting: Setting,
    kinds: Collection[StepKind] = tuple(StepKind),
    *,
    is_brief: bool = False,
) -> Story:
    """A slide's story with these kinds of step, or with its relief if it has none of them.

    A brief one tells only what is this eye's own: its signs, its surface and its OCT.

    Raises:
        MaculaMapError: The photo is gone or has no estimate.
    """
    subject, examination = load_subject(slide, setting)
    if slide.beside:
        other, its_examination = load_subject(slide.beside, setting)
        estimates = [one.estimate if one else None for one in (examination, its_examination)]
        steps = script.side_by_side((subject, other), estimates)
        story = Story((subject, other), tuple(steps))
    elif examination:
        story = _eye_story(subject, examination, setting, is_brief=is_brief)
    else:
        story = Story((subject,), tuple(script.illustration(subject)))
    chosen = [step for step in story.steps if step.kind in kinds]
    reliefs = [step for step in story.steps if step.kind is StepKind.RELIEF]
    return replace(story, steps=tuple(chosen or reliefs))


def story_in(playlist: Playlist, index: int, setting: Setting) -> Story:
    """The story of a playlist's slide. Only its first eye that can be shown has the whole story."""
    earlier = (one for one in playlist.slides[:index] if one.is_one_eye)
    is_told = any(_can_be_shown(one, setting) for one in earlier)
    has_brief_steps = {StepKind.SIGNS, StepKind.RELIEF} & set(playlist.steps)
    is_brief = bool(is_told and has_brief_steps)
    return load_story(playlist.slides[index], setting, playlist.steps, is_brief=is_brief)


def _can_be_shown(slide: Slide, setting: Setting) -> bool:
    try:
        return slide.kind == "sample" or setting.examine(Path(slide.source)).estimate is not None
    except PhotoError:
        return False


def _eye_story(
    subject: Subject, examination: Examination, setting: Setting, *, is_brief: bool
) -> Story:
    estimate = examination.estimate
    assert estimate
    centre = estimate.readings().get(Sector.CENTRE)
    if centre and Sector.CENTRE in hatched_regions(estimate):
        centre = replace(centre, range_only=True)
    whole = script.one_eye(subject, estimate, examination.review)
    subjects, steps = [subject], list(script.another_eye(subject, estimate) if is_brief else whole)
    if comparison := _comparison(subject, examination, setting):
        subjects.append(subject_of(SubjectKind.OCT, comparison.measured.title, comparison.measured))
        steps.append(script.beside_oct(comparison, steps[-1].last_pose))
    network = None if is_brief else _network(estimate, subject.scene)
    return Story(tuple(subjects), tuple(steps), network, centre)


def _comparison(
    subject: Subject, examination: Examination, setting: Setting
) -> OctComparison | None:
    """The attached OCT, once it is confirmed as this eye's, with any writing smoothed away."""
    if attached := examination.review.oct:
        comparison = compare_with_oct(examination, attached, subject.scene, setting.scale)
        return comparison.anonymous() if comparison.agreement else None
    return None


def _network(estimate: Estimate, scene: Scene) -> NetworkPictures:
    count, jobs = len(estimate.stages_um), estimate.model.manifest.stage_captions
    maps = [
        replace(scene, values=estimate.typical_eye_um, hatched=None),
        *(replace(scene, values=stage_um) for stage_um in estimate.stages_um),
        scene,
    ]
    return NetworkPictures(
        has_encoder=estimate.model.generator.is_encoded,
        jobs=(*jobs, *[""] * count)[:count],
        changes=tuple(
            surface_picture(CHANGE.paint(change_um)) for change_um in stage_changes_um(estimate)
        ),
        maps=tuple(surface_picture(one.overlay(STAGE_PX)) for one in maps),
    )
