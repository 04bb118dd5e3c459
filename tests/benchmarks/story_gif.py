"""Make the README's animation: the sample's story, shortened to stay under 2 MB.

python tests/benchmarks/story_gif.py docs/images/story.gif
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from maculamap.clinic.store import Store
from maculamap.estimate.model import load_model
from maculamap.progress import progress_bar
from maculamap_app.drawing.canvas import ensure_application
from maculamap_app.presentation.playlists import SAMPLE_SHOW, StepKind
from maculamap_app.presentation.saving import save_gif
from maculamap_app.presentation.subjects import Setting

WIDTH_PX = 540
STEPS = tuple(kind for kind in StepKind if kind not in (StepKind.ENHANCED, StepKind.CUT))

if __name__ == "__main__":
    ensure_application()
    with tempfile.TemporaryDirectory() as folder:
        playlist = replace(SAMPLE_SHOW, seconds_per_step=3, steps=STEPS)
        setting = Setting(load_model(), Store(Path(folder)))
        save_gif(Path(sys.argv[1]), playlist, setting, progress_bar, WIDTH_PX)
