from itertools import chain

from PySide6.QtCore import QSettings

from driving import (
    actions,
    dialog,
    press,
    refocus,
    wait_until,
)
from maculamap import Eye
from maculamap.clinic.store import Store
from maculamap_app.desktop import menus
from maculamap_app.desktop.actions import ACTIONS
from maculamap_app.ui.dialogs import MarkdownDialog
from maculamap_app.ui.worker import stop_background_work
from maculamap_app.viewer.state.viewer_model import ViewerModel


def test_help_lists_the_shortcuts_of_which_no_two_clash_and_the_card_opens(viewer):
    window = viewer()
    keys = [key.toString() for action in actions(window).values() for key in action.shortcuts()]
    assert len(keys) == len(set(keys)) > 30
    for key, expected in (("F1", keys), ("F2", ["must not be used for", "Average eye's"])):
        press(window, key)
        reader = dialog(window, MarkdownDialog)
        assert [part for part in expected if part not in reader.page.toPlainText()] == []
        reader.close()
        refocus(window)


def test_every_action_is_in_one_menu_and_every_key_and_button_has_an_action():
    submenus = [groups for _, groups in menus.SUBMENUS.values()]
    names = chain(*chain(*menus.MENUS.values(), *submenus))
    assert sorted(names) == sorted([*ACTIONS, *menus.SUBMENUS, *menus.CHANGING])
    buttons = menus.WELCOME_BUTTONS | menus.EYE_BUTTONS | menus.COMPARISON_BUTTONS
    buttons |= menus.PATIENT_BUTTONS | menus.DECISION_BUTTONS
    assert {*menus.KEYS, *buttons} <= set(ACTIONS)


def test_actions_change_a_viewer_model_that_has_no_window(estimator, clinic, tmp_path):
    settings = QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat)
    model = ViewerModel(estimator.model, "cpu", Store(tmp_path), settings)
    assert not ACTIONS["eye.right"].is_enabled(model)
    model.open([clinic])
    wait_until(lambda: model.can_decide)
    assert ACTIONS["eye.right"].is_enabled(model)
    for name, eye in (("eye.right", Eye.OD), ("eye.left", Eye.OS), ("edit.undo", Eye.OD)):
        ACTIONS[name].run(model)
        assert model.active.review.corrections.eye is eye
    ACTIONS["view.compare"].run(model)
    assert len({session.path for session in model.sessions}) == 2
    stop_background_work(model)


def test_in_a_comparison_an_action_changes_the_side_with_the_focus(viewer, clinic):
    window = viewer(clinic)
    press(window, "Ctrl+B")
    window.comparison.sides[1].map.view.setFocus()
    press(window, "Shift+R")
    assert [one.review.corrections.eye for one in window.viewer.screen.compared] == [None, Eye.OD]
