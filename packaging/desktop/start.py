"""Where both programs of the desktop bundle start."""

import multiprocessing
import sys
from pathlib import Path

from maculamap_app.runtime import gl_probe

multiprocessing.freeze_support()
if sys.argv[1:] == [gl_probe.BUNDLE_OPTION]:
    sys.exit(gl_probe.probe())
elif Path(sys.executable).stem == "maculamap-viewer":
    from maculamap_app.cli import windowed

    windowed.main()
else:
    from maculamap_app import cli

    cli.main(prog_name="maculamap")
