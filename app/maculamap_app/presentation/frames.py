"""Draw one frame of a show. The window, the slides and the GIF all draw with this."""

import math
from dataclasses import dataclass

import cv2
from PySide6.QtCore import QPointF, QRectF

from maculamap.arrays import Array
from maculamap_app.drawing.block import Block, Footprint
from maculamap_app.drawing.canvas import (
    LEFT_MIDDLE,
    RIGHT_MIDDLE,
    Align,
    Canvas,
    centred,
    text_size,
)
from maculamap_app.drawing.figures import draw_colour_bar
from maculamap_app.drawing.palette import ALARM_GROUND, ALARM_TEXT
from maculamap_app.presentation.figures import (
    HEIGHT,
    MARGIN,
    NOTE,
    WIDTH,
    between,
    draw_centre,
    draw_flat,
    draw_legend,
    draw_profile,
    draw_solid,
)
from maculamap_app.presentation.network_figure import INPUT, draw_network
from maculamap_app.presentation.script import Pose, StoryStep, eased
from maculamap_app.presentation.stories import Story
from maculamap_app.presentation.subjects import Subject, SubjectKind

CAPTION_BESIDE, CAPTION_ABOVE = QRectF(MARGIN, 150, 660, 350), QRectF(MARGIN, 114, 1740, 76)
CAPTION_SIZE, WIDE_CAPTION_SIZE, NOTE_SIZE = 68, 60, 35
UNDER_CAPTION = QRectF(MARGIN, 690, 640, 220)
FOOT = QRectF(0, 1008, WIDTH, HEIGHT - 1008)
KEY_TOP = 930
HINT = QRectF(720, KEY_TOP + 28, 460, 38)
ALONE, ALONE_SIDE, RISEN_SIDE, FACING_SIDE = QPointF(1330, 548), 860, 660, 760
APART_X = (520, 1430)
AZIMUTH_DEGREES, ELEVATION_DEGREES, CUT_ELEVATION_DEGREES = -24, 36, 26


@dataclass(frozen=True)
class Moment:
    """All that one frame shows."""

    story: Story
    index: int
    """Of the step."""
    pose: Pose
    step: StoryStep
    """The one whose caption shows, which for an instant is still the one before."""
    caption_opacity: float = 1
    sway: float = 0
    """From -1 to 1: where the slow turn from side to side has come."""
    turned: tuple[float, float] = (0, 0)
    """What a visitor has added to azimuth and elevation, in degrees."""

    @classmethod
    def at_rest(cls, story: Story, index: int) -> "Moment":
        step = story.steps[index]
        return cls(story, index, step.last_pose, step)


def draw_frame(canvas: Canvas, moment: Moment, title: str, hint: str = "") -> None:
    """Draw on a canvas of `WIDTH` by `HEIGHT` that holds only its ground."""
    story, pose = moment.story, moment.pose
    if story.network and (shown := eased(pose.network, 0.7, 1)):
        with canvas.layer(shown):
            draw_network(canvas, story.network, pose.stage)
    for index, subject in enumerate(story.subjects):
        if shown := eased(pose.apart, 0.55, 1) if index else 1:
            with canvas.layer(shown):
                _draw_subject(canvas, moment, subject, index)
    _draw_keys(canvas, story, pose)
    with canvas.layer(moment.caption_opacity):
        canvas.painter.translate(0, round(14 * (1 - moment.caption_opacity)))
        _draw_caption(canvas, moment.step)
    if hint:
        canvas.text(HINT, hint, 28, canvas.palette.accent, LEFT_MIDDLE)
    _draw_head(canvas, moment, title)
    _draw_foot(canvas, story)


def draw_notice(canvas: Canvas, title: str, notice: str) -> None:
    """The frame for when there is no story: the show's title, and what is going on."""
    middle = Align.AlignHCenter
    canvas.text(
        QRectF(MARGIN, 290, 1740, 260), title, 64, align=middle | Align.AlignBottom, bold=True
    )
    canvas.text(
        QRectF(260, 600, 1400, 200), notice, 40, canvas.palette.quiet, middle | Align.AlignTop
    )


def _draw_caption(canvas: Canvas, step: StoryStep) -> None:
    if step.is_wide:
        canvas.text(CAPTION_ABOVE, step.caption, WIDE_CAPTION_SIZE, align=LEFT_MIDDLE, bold=True)
        below = CAPTION_ABOVE.adjusted(0, CAPTION_ABOVE.height() + 4, 0, 50)
    else:
        box = CAPTION_BESIDE
        canvas.text(box, step.caption, CAPTION_SIZE, bold=True)
        taken = min(
            text_size(step.caption, CAPTION_SIZE, box.width(), bold=True).height(), box.height()
        )
        below = QRectF(box.left(), box.top() + taken + 22, box.width() - 20, 175)
    canvas.text(below, step.note, NOTE_SIZE, NOTE)


def _draw_subject(canvas: Canvas, moment: Moment, subject: Subject, index: int) -> None:
    pose = moment.pose
    apart = 1 if index else pose.apart
    paired = between(600, between(490, 470, pose.profile), pose.tilt)
    risen = between(RISEN_SIDE, FACING_SIDE, pose.facing)
    side = between(between(ALONE_SIDE, risen, pose.tilt), paired, apart)
    alone = ALONE + QPointF(30, -46) * pose.tilt
    beside = QPointF(APART_X[index], between(616, 552, pose.profile))
    centre = alone + (beside - alone) * apart
    centre += (INPUT.center() - centre) * pose.network
    side = between(side, INPUT.width(), pose.network)
    texture = _texture(subject, pose)
    if pose.tilt < 0.002:
        draw_flat(canvas, centred(centre, side, side), subject.pictures, texture, pose)
    else:
        block = _block(moment, centre, side, subject.surface.footprint)
        draw_solid(canvas, block, subject, texture, pose)
    if shown := eased(pose.apart, 0.7, 1):
        is_beside_oct = moment.story.subjects[-1].kind is SubjectKind.OCT and not index
        label = f"Estimate · {subject.label}" if is_beside_oct else subject.label
        with canvas.layer(shown):
            box = QRectF(APART_X[index] - 430, 258, 860, 50)
            canvas.text(box, label, 32, _colour_of(canvas, subject), Align.AlignCenter)
    if shown := eased(pose.profile, 0.5, 1) * eased(abs(2 * apart - 1), 0.6, 1):
        below = QRectF(APART_X[index] - 380, 750, 700, 165)
        with canvas.layer(shown):
            draw_profile(canvas, below if apart > 0.5 else UNDER_CAPTION, subject, 1 - pose.cut)


def _block(moment: Moment, centre: QPointF, side: float, footprint: Footprint) -> Block:
    """The view leans back with `tilt`, and comes round and down to face a cut."""
    pose, (turned, tipped) = moment.pose, moment.turned
    facing = pose.facing
    azimuth = between(AZIMUTH_DEGREES, -16, facing) + between(34, 9, facing) * moment.sway + turned
    elevation = between(ELEVATION_DEGREES, CUT_ELEVATION_DEGREES, facing) + tipped
    elevation = between(90, min(max(elevation, 8), 60), pose.tilt)
    # The base sinks as the surface rises, and what is left of a cut block moves into its middle.
    mean_height = float(moment.story.subjects[0].surface.heights.mean())
    rise = 0.55 * mean_height * (pose.height + pose.interval)
    shift = pose.cut * between(0.3, 0.55, pose.profile * (1 - pose.apart))
    sink = rise * math.cos(math.radians(elevation)) + shift * math.sin(math.radians(elevation))
    base = centre + QPointF(0, sink * side)
    cut = ((0, 1 - pose.cut), (1, 1 - pose.cut)) if pose.cut else None
    return Block(base, side, azimuth * pose.tilt, elevation, footprint, cut)


def _texture(subject: Subject, pose: Pose) -> Array:
    """The picture on a macula, which fades from the photo to each of the others."""
    if (pictures := subject.pictures) is None:
        return subject.surface.colours
    texture = pictures.crop
    layers = (
        (pictures.enhanced, pose.enhanced),
        (pictures.signs, pose.signs),
        (subject.surface.colours, pose.colours),
    )
    for layer, share in layers:
        if share > 0.999:
            texture = layer
        elif share:
            texture = cv2.addWeighted(texture, 1 - share, layer, share, 0)
    return texture


def _draw_keys(canvas: Canvas, story: Story, pose: Pose) -> None:
    first, alone = story.subjects[0], 1 - eased(pose.apart, 0, 0.3)
    if first.pictures and (shown := eased(pose.signs, 0.5, 1) * alone):
        with canvas.layer(shown):
            draw_legend(canvas, UNDER_CAPTION, first.pictures.legend)
    if story.centre and (shown := eased(pose.centre, 0.5, 1)):
        with canvas.layer(shown):
            draw_centre(canvas, UNDER_CAPTION, story.centre)
    if not (shown := max(pose.colours, pose.height, eased(pose.network, 0.7, 1))):
        return
    scene, half = first.scene, QRectF(700, KEY_TOP - 8, WIDTH - MARGIN - 700, 38)
    in_view = story.subjects[: 2 if pose.apart else 1]
    widths = dict.fromkeys(f"{one.width_mm:.0f}" for one in in_view)
    facts = [f"{' and '.join(widths)} mm wide"]
    if pose.height:
        factors = dict.fromkeys(f"×{one.surface.exaggeration:.0f}" for one in in_view)
        facts.append(f"height {' and '.join(factors)}, on a flat base")
    if any(one.is_hatched for one in story.subjects):
        facts.append("stripes: thickness unknown")
    with canvas.layer(shown):
        canvas.text(
            half.translated(0, 36), " · ".join(facts), 26, canvas.palette.quiet, RIGHT_MIDDLE
        )
        if alone:
            with canvas.layer(alone):
                canvas.text(half, first.label, 28, _colour_of(canvas, first), RIGHT_MIDDLE)
    if scene.scale and (shown := max(pose.colours, eased(pose.network, 0.7, 1))):
        with canvas.layer(shown):
            draw_colour_bar(canvas, QRectF(MARGIN - 23, KEY_TOP + 10, 640, 62), scene.scale)


def _colour_of(canvas: Canvas, subject: Subject) -> str:
    summary = subject.scene.summary
    return summary.tone(canvas.palette).text if summary else canvas.palette.text


def _draw_head(canvas: Canvas, moment: Moment, title: str) -> None:
    story, palette = moment.story, canvas.palette
    count, room = len(story.steps), WIDTH - 2 * MARGIN
    for index in range(count):
        dash = QRectF(index * WIDTH / count + 3, 0, WIDTH / count - 6, 6)
        canvas.fill(dash, palette.accent if index <= moment.index else palette.rule)
    if story.alert:
        summaries = [one.scene.summary for one in story.subjects]
        is_grave = any(summary and summary.is_grave for summary in summaries)
        colour, ground = (ALARM_TEXT, ALARM_GROUND) if is_grave else palette.doubt[:2]
        width = min(text_size(story.alert, 26).width() + 48, 1100)
        box = QRectF(WIDTH - MARGIN - width, 30, width, 58)
        canvas.fill(box, ground)
        canvas.text(box.adjusted(20, 0, -20, 0), story.alert, 26, colour, Align.AlignCenter)
        room -= round(width) + 30
    canvas.text(QRectF(MARGIN, 30, room, 58), title, 28, palette.quiet, LEFT_MIDDLE)


def _draw_foot(canvas: Canvas, story: Story) -> None:
    canvas.fill(FOOT, canvas.palette.caution_ground)
    line = FOOT.adjusted(MARGIN, 0, -MARGIN, 0)
    canvas.text(line.adjusted(0, 0, -400, 0), story.caveat, 26, canvas.palette.caution, LEFT_MIDDLE)
    model = max(one.scene.model_label for one in story.subjects)
    canvas.text(
        line.adjusted(line.width() - 380, 0, 0, 0), model, 24, canvas.palette.quiet, RIGHT_MIDDLE
    )
