"""Save stories as slides or as an animation. They hold what the screen shows, and nothing else."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QPageSize, QPainter, QPdfWriter

from maculamap.arrays import Array
from maculamap.errors import MaculaMapError
from maculamap.files import new_folder, write_atomically
from maculamap.progress import Track
from maculamap_app.drawing.canvas import canvas_on, new_picture, pdf_bytes, png_bytes, undated
from maculamap_app.exports.pictures import gif_bytes, in_one_palette
from maculamap_app.presentation.figures import HEIGHT, PALETTE, WIDTH
from maculamap_app.presentation.frames import Moment, draw_frame
from maculamap_app.presentation.player import Playhead
from maculamap_app.presentation.playlists import Playlist
from maculamap_app.presentation.stories import Story, story_in
from maculamap_app.presentation.subjects import Setting

SLIDE_DPI = 144
GIF_WIDTH_PX, GIF_FRAME_MS, GIF_SLOWEST_S = 800, 100, 30


def save_pdf(path: Path, playlist: Playlist, setting: Setting, track: Track) -> None:
    """A page for each step."""

    def draw(writer: QPdfWriter) -> None:
        writer.setResolution(SLIDE_DPI)
        writer.setPageSize(QPageSize(QSizeF(WIDTH, HEIGHT) / SLIDE_DPI, QPageSize.Unit.Inch))
        with canvas_on(writer, WIDTH, HEIGHT, PALETTE) as canvas:
            # Pictures go in as fine JPEGs, at a tenth of the size.
            canvas.painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering, False)
            for number, moment in enumerate(_stills(playlist, setting, track)):
                if number:
                    writer.newPage()
                canvas.fill(QRectF(0, 0, WIDTH, HEIGHT), PALETTE.ground)
                with canvas.layer():
                    draw_frame(canvas, moment, playlist.title)

    write_atomically(path, undated(pdf_bytes(playlist.title, draw)))


def save_pngs(folder: Path, playlist: Playlist, setting: Setting, track: Track) -> None:
    """A new folder with a picture of each step, numbered in order."""
    with new_folder(folder) as scratch:
        for number, moment in enumerate(_stills(playlist, setting, track), start=1):
            name = f"{number:03}-{moment.step.kind}.png"
            (scratch / name).write_bytes(png_bytes(picture_of(moment, playlist.title)))


def save_gif(
    path: Path, playlist: Playlist, setting: Setting, track: Track, width_px: int = GIF_WIDTH_PX
) -> None:
    """The first slide's story in motion. Its surface does not sway, which keeps the file small."""
    story = story_in(playlist, 0, setting)
    moments = film(story, min(playlist.seconds_per_step, GIF_SLOWEST_S), GIF_FRAME_MS, sways=False)
    frames: list[Image.Image] = []
    durations_ms: list[int] = []
    for _, step in track(
        groupby(moments, lambda one: one.index), len(story.steps), "Drawing steps"
    ):
        stills = [(moment, len(list(run))) for moment, run in groupby(step)]
        *moving, resting = (picture_of(one, playlist.title, width_px) for one, _ in stills)
        frames += in_one_palette(moving, [*moving[:: max(len(moving) // 4, 1)], resting])
        frames += in_one_palette([resting], [resting])
        durations_ms += [GIF_FRAME_MS * count for _, count in stills]
    write_atomically(path, gif_bytes(frames, durations_ms))


SAVERS = {".pdf": save_pdf, ".gif": save_gif, "": save_pngs}
"""By the suffix of what each writes. A folder has none."""


def film(story: Story, seconds_per_step: float, frame_ms: int, *, sways: bool) -> Iterator[Moment]:
    """A story's moments at even times, from its first step to the end of its last."""
    playhead = Playhead(story, seconds_per_step)
    playhead.run(1)  # Past the caption's fading in, since a still preview shows the first frame.
    for index in range(len(story.steps)):
        if index:
            playhead.go_to(index)
        while True:
            yield playhead.moment
            playhead.run(frame_ms / 1000, sways=sways)
            if playhead.is_step_over:
                break


def picture_of(moment: Moment, title: str, width_px: int = WIDTH) -> Array:
    with new_picture(WIDTH, HEIGHT, PALETTE, width_px / WIDTH) as canvas:
        draw_frame(canvas, moment, title)
        return canvas.pixels()


def _stills(playlist: Playlist, setting: Setting, track: Track) -> Iterator[Moment]:
    count = len(playlist.slides)
    for number in track(range(1, count + 1), count, "Drawing slides"):
        try:
            story = story_in(playlist, number - 1, setting)
        except MaculaMapError as error:
            raise MaculaMapError(
                f"Slide {number} cannot be shown, so nothing was saved. {error}"
            ) from error
        yield from (Moment.at_rest(story, index) for index in range(len(story.steps)))
