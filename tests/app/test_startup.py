import gc
import subprocess
import sys

import pytest

from maculamap_app.startup import loading

LAUNCH = """
import sys
from PySide6 import QtWidgets
from maculamap_app.cli import main
from maculamap_app.viewer import launch

def check(application, window):
    from driving import wait_until

    assert "vtkmodules" not in sys.modules
    assert "QGraphicsBlurEffect" in dir(QtWidgets) and "QGraphicsBlurEffect" not in vars(QtWidgets)
    wait_until(lambda: window.session.estimate)
    for tab in range(window.page.tabs.count()):
        window.page.open_tab(tab)
        window.grab()
    print(window.session.estimate.macula.eye)
    window.close()

launch.run_until_closed = check
main()
"""


def test_a_fresh_launch_shows_a_photo_before_it_loads_3d_or_all_of_qt(photo_file, pytestconfig):
    command = [sys.executable, "-c", LAUNCH, photo_file]
    outcome = subprocess.run(
        command, cwd=pytestconfig.rootpath / "tests", capture_output=True, text=True, check=False
    )
    assert (outcome.stdout, outcome.returncode) == ("OS\n", 0), outcome.stderr
    assert "Traceback" not in outcome.stderr


def test_garbage_is_collected_again_after_an_import_fails():
    with pytest.raises(ImportError), loading():
        raise ImportError
    assert (gc.isenabled(), gc.get_freeze_count()) == (True, 0)
