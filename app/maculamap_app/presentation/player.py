"""Play a playlist: load each slide ahead of its turn, and move through its steps."""

import math
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from maculamap_app.presentation.frames import Moment
from maculamap_app.presentation.playlists import USUAL_PACE_S, Playlist
from maculamap_app.presentation.script import Pose, StoryStep, eased
from maculamap_app.presentation.stories import Story, story_in
from maculamap_app.presentation.subjects import Setting
from maculamap_app.runtime.faults import explain
from maculamap_app.ui.worker import Worker

CAPTION_OUT_S, CAPTION_IN_S = 0.3, (0.45, 0.95)
SWAY_PERIOD_S = 16
SHORTCUT_S = 0.9
FADE_S = 0.35
RESUME_S = 8
"""How long after a visitor's last touch the show goes on."""
RETURN_S = 0.5
"""The time constant of the surface's return from where a visitor left it."""
MAX_TIP_DEGREES = 30


class Playhead:
    def __init__(self, story: Story, seconds_per_step: float, index: int = 0) -> None:
        self.story, self.index = story, index
        self._pace = max(seconds_per_step, 1) / USUAL_PACE_S
        self._step = story.steps[index]
        self._start = self._step.moves[0][1]
        self._before: tuple[StoryStep, float] | None = None
        self._seconds = self._sway_s = 0.0

    @property
    def is_step_over(self) -> bool:
        return self._seconds >= (self._step.moving_s + self._step.rest_s) * self._pace

    @property
    def moment(self) -> Moment:
        # A slow pace lengthens the rests alone, since a slow movement only looks sluggish.
        seconds = self._seconds / min(self._pace, 1)
        pose, caption = self._step.pose_at(seconds, self._start), self._step
        opacity = eased(seconds, *CAPTION_IN_S)
        if self._before and seconds < CAPTION_OUT_S:
            caption, opacity = self._before[0], self._before[1] * eased(seconds, CAPTION_OUT_S, 0)
        sway = math.sin(2 * math.pi * self._sway_s / SWAY_PERIOD_S) if pose.tilt else 0
        return Moment(self.story, self.index, pose, caption, opacity, sway)

    def run(self, seconds: float, *, sways: bool = True) -> None:
        self._seconds += seconds
        self._sway_s = self._sway_s + seconds * sways if self.moment.pose.tilt else 0

    def go_to(self, index: int, *, directly: bool = False) -> None:
        """Start a step from wherever everything stands now, so that nothing jumps."""
        now, step = self.moment, self.story.steps[index]
        moves = ((SHORTCUT_S, step.last_pose),) if directly else step.moves
        ends = now.pose, moves[0][1]
        if min(pose.zoom for pose in ends) < 1 and max(pose.tilt for pose in ends) > 0:
            # Only the crop can rise, so the way to and from the whole photo leads through it.
            moves = ((SHORTCUT_S, Pose(zoom=1)), *moves)
        self.index, self._step, self._seconds = index, replace(step, moves=moves), 0
        self._start, self._before = now.pose, (now.step, now.caption_opacity)


class Player(QObject):
    """A playlist's progress. Time passes only in `run`."""

    exhausted = Signal()
    """None of the slides can be shown."""

    def __init__(self, playlist: Playlist, setting: Setting, parent: QObject) -> None:
        super().__init__(parent)
        self.is_automatic, self.sways = playlist.loop, True
        self.playhead: Playhead | None = None
        self.veil = 1.0
        """How far the picture has faded to the ground, between two slides."""
        self._worker = Worker(self)
        self._turned, self._untouched_s = (0.0, 0.0), float(RESUME_S)
        self.start(playlist, setting)

    @property
    def moment(self) -> Moment | None:
        return replace(self.playhead.moment, turned=self._turned) if self.playhead else None

    @property
    def is_loading(self) -> bool:
        return self._wanted is not None

    def start(self, playlist: Playlist, setting: Setting, slide: int = 0) -> None:
        self.playlist, self.setting, self.slide = playlist, setting, slide
        self.playhead, self.veil, self._failures = None, 1.0, 0
        self._ahead: dict[int, Future[Story | None]] = {}
        self._wanted: Future[Story | None] | None = None
        self.skip(0)

    def run(self, seconds: float) -> None:
        self._untouched_s += seconds
        is_left_alone = self._untouched_s >= RESUME_S
        if is_left_alone:
            kept = max(1 - seconds / RETURN_S, 0) * (max(map(abs, self._turned)) > 0.05)
            self._turned = self._turned[0] * kept, self._turned[1] * kept
        if self.playhead:
            self.playhead.run(seconds, sways=self.sways and is_left_alone)
        if self._wanted and self._wanted.done():
            self._change_slide(self._wanted.result(), seconds)
        elif self.playhead:
            self.veil = max(self.veil - seconds / FADE_S, 0)
            is_due = self.is_automatic and is_left_alone and self.playhead.is_step_over
            if is_due and not self._wanted:
                self.advance()

    def advance(self, steps: int = 1) -> None:
        """Go to the next or the previous step. Past either end, the playlist starts over."""
        playhead = self.playhead
        if (
            playhead
            and not self._wanted
            and 0 <= playhead.index + steps < len(playhead.story.steps)
        ):
            playhead.go_to(playhead.index + steps, directly=steps < 0)
        else:
            self.skip(steps, from_its_end=steps < 0)

    def skip(self, slides: int, *, from_its_end: bool = False) -> None:
        self._direction, self._from_its_end = slides or 1, from_its_end
        if self.playlist.slides:
            self.slide = (self.slide + slides) % len(self.playlist.slides)
            self._wanted = self._load(self.slide)

    def drop_slide(self) -> None:
        """Leave a slide at once, since it cannot be drawn."""
        self.playhead, self.veil = None, 1.0
        self.skip(1)

    def turn(self, right_degrees: float, up_degrees: float) -> None:
        """Turn the surface by hand, which holds the show for a while. A flat step rises first."""
        playhead, self._untouched_s = self.playhead, 0
        if playhead is None:
            return
        has_surface = [bool(step.last_pose.tilt) for step in playhead.story.steps]
        if not has_surface[playhead.index] and any(has_surface):
            playhead.go_to(has_surface.index(True), directly=True)
        azimuth, elevation = self._turned[0] + right_degrees, self._turned[1] + up_degrees
        tipped = min(max(elevation, -MAX_TIP_DEGREES), MAX_TIP_DEGREES)
        self._turned = (azimuth + 180) % 360 - 180, tipped

    def _change_slide(self, story: Story | None, seconds: float) -> None:
        if story is None:
            self._failures += 1
            self._ahead.clear()
            if self._failures < len(self.playlist.slides):
                self.skip(self._direction, from_its_end=self._from_its_end)
            else:
                self.playhead = self._wanted = None
                self._failures = 0
                self.exhausted.emit()
            return
        self.veil = min(self.veil + seconds / FADE_S, 1)
        if self.veil == 1:
            index = len(story.steps) - 1 if self._from_its_end else 0
            self.playhead = Playhead(story, self.playlist.seconds_per_step, index)
            self._wanted, self._failures, self._turned = None, 0, (0, 0)
            self._load((self.slide + 1) % len(self.playlist.slides))

    def _load(self, slide: int) -> Future[Story | None]:
        """A slide's story, in the background. It is the only one that is kept."""
        job = partial(_story_or_none, self.playlist, slide, self.setting)
        future = self._ahead.pop(slide, None) or self._worker.submit(job)
        for unwanted in self._ahead.values():
            unwanted.cancel()
        self._ahead = {slide: future}
        return future


def _story_or_none(playlist: Playlist, slide: int, setting: Setting) -> Story | None:
    """A failure's words may name a file, so an audience is told nothing, and a fault is logged."""
    try:
        return story_in(playlist, slide, setting)
    except Exception as error:
        explain(error)
        return None
