import subprocess
import sys

LAUNCH = """
import sys
from PySide6.QtGui import QFileOpenEvent
from maculamap_resources import DRAWN_SAMPLE_PHOTO
from maculamap_app.viewer.state.options import Tab
from maculamap_app.cli import main
from maculamap_app.desktop import launch

def check(application, window):
    from driving import wait_until

    assert "vtkmodules" not in sys.modules
    wait_until(lambda: window.session.estimate)
    for tab in Tab:
        window.page.open_tab(tab)
        window.grab()
    print(window.session.estimate.macula.eye)
    application.postEvent(application, QFileOpenEvent(str(DRAWN_SAMPLE_PHOTO)))
    wait_until(lambda: window.session.path == DRAWN_SAMPLE_PHOTO)
    window.close()

launch.run_until_closed = check
main()
"""


def test_a_fresh_launch_shows_a_photo_before_vtk_and_takes_files_from_finder(
    photo_file, pytestconfig
):
    command = [sys.executable, "-c", LAUNCH, photo_file]
    outcome = subprocess.run(
        command, cwd=pytestconfig.rootpath / "tests", capture_output=True, text=True, check=False
    )
    assert (outcome.stdout, outcome.returncode) == ("OS\n", 0), outcome.stderr
    assert "Traceback" not in outcome.stderr


def test_the_first_photo_is_opened_before_pyqtgraph_loads():
    code = "import sys, maculamap_app.desktop.launch; print('pyqtgraph' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_launch_imports_nothing_that_only_a_menu_needs():
    code = "import sys; from maculamap_app.desktop import launch, menu_bar; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    late = "studies", "grading", "attacher", "cut_window", "evaluation", "pyvista", "matplotlib"
    assert [name for name in loaded if set(name.split(".")) & set(late)] == []
