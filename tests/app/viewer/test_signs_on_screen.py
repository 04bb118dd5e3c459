from dataclasses import replace

import msgspec
import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtWidgets import QTextBrowser

from driving import as_on_screen, dialog, drag, hover, pause, press, settle
from maculamap import Eye
from maculamap.clinic import examination as examinations
from maculamap.photos.details import Patient
from maculamap.signs.model import bundled_signs_model
from maculamap.signs.names import Lesion, Sign
from maculamap.thickness.colours import TOPCON
from maculamap_app.drawing.canvas import new_picture, shorter, to_array
from maculamap_app.drawing.palette import PAPER
from maculamap_app.drawing.scenes import scenes_of, stage_key
from maculamap_app.ui.dialogs import MarkdownDialog
from maculamap_app.ui.theme import ALARM
from maculamap_app.ui.views.surface_view import PRESET_VIEWS
from maculamap_app.ui.widgets import ElidedLabel
from maculamap_app.viewer.state.options import Tab
from maculamap_resources import DRAWN_SAMPLE_PHOTO
from sick_eye import (
    EXUDATE,
    MEMBRANE,
    SAID,
    exudate_outline,
    place_of,
    shown_text,
    sickened,
    stripes,
)
from support import bump, save, with_map


@pytest.fixture
def sick_eyes(monkeypatch):
    real = examinations.estimate_macula
    monkeypatch.setattr(examinations, "estimate_macula", lambda *given: sickened(real(*given)))


def pixels_of(view):
    return to_array(view.viewport().grab().toImage())


def point_of(view, chosen):
    across, down = place_of(chosen)
    return view.point_at(QPointF(across * chosen.shape[1], down * chosen.shape[0]))


def test_the_drawn_sample_has_its_exudates_marked_and_the_sample_has_no_signs(viewer, estimate):
    window = viewer(DRAWN_SAMPLE_PHOTO)
    signs = window.session.estimate.signs
    assert (Sign.VASCULAR in signs, signs.lesion_masks[Lesion.EXUDATES].any()) == (True, True)
    assert window.page.banner.signs.text().startswith("Signs: exudates or haemorrhage")
    assert not estimate.signs


@pytest.mark.usefixtures("sick_eyes")
def test_signs_are_named_first_and_outlined_until_they_are_switched_off(viewer, photo_file):
    window = viewer(photo_file)
    banner, view = window.page.banner, window.page.photo.view
    said = f"{banner.signs.text()} {banner.details.text()}"
    assert [part for part in SAID if part not in said] == []
    outlined = exudate_outline(pixels_of(view))
    outlined[-20:] = outlined[:, : outlined.shape[1] // 3] = False  # The legend, the disc's mark.
    place = window.session.estimate.macula.crop.fractions_of(point_of(view, outlined))
    assert place == pytest.approx(EXUDATE, abs=0.04)
    assert [mark.style.label for mark in view.signs.marks] == ["Membrane, roughly", "Hard exudates"]
    press(window, "K")
    assert place_of(exudate_outline(pixels_of(view))) is None
    assert banner.signs.isVisible()


@pytest.mark.usefixtures("sick_eyes")
def test_the_map_its_numbers_and_its_section_say_what_is_hatched(viewer, photo_file):
    window = viewer(photo_file)
    page, view = window.page, window.page.map.view
    press(window, "V")
    assert point_of(view, stripes(pixels_of(view))) == pytest.approx(MEMBRANE, abs=0.04)
    for place, is_hatched in ((MEMBRANE, True), (EXUDATE, False)):
        hover(view, *place)
        assert page.map.readout.text().startswith("Hatched") == is_hatched
    bullseye = page.sectors.bullseye
    marked = {name: one.is_dim for name, one in bullseye.sectors.items() if "*" in one.value}
    assert marked == {"outer_superior": True, "outer_left": True}
    assert (bullseye.volume[-1], bullseye.is_volume_dim) == ("*", True)
    assert "* Hatched" in bullseye.note
    page.open_tab(Tab.SECTION)
    assert page.section.hatching.path().isEmpty()
    window.viewer.section.update(start=(0, 0.25), end=(1, 0.25))
    span = page.section.hatching.path().boundingRect()
    assert (span.left(), span.right()) == pytest.approx((1.75 - 1.2, 1.75 + 1.2), abs=0.1)


@pytest.mark.usefixtures("sick_eyes")
def test_the_surface_is_hatched(viewer, photo_file):
    window = viewer(photo_file)
    window.viewer.camera.set(PRESET_VIEWS["above"][1])
    across, down = place_of(stripes(as_on_screen(window.page.surface.view)))
    assert (across < 0.45, down < 0.45) == (True, True)


def test_the_section_draws_nothing_across_a_blank(viewer, photo_file, monkeypatch):
    holed, real = bump(0, 0, height_um=0), examinations.estimate_macula
    holed[:, 56:72] = np.nan
    monkeypatch.setattr(examinations, "estimate_macula", lambda *a: with_map(real(*a), holed))
    page = viewer(photo_file).page
    page.open_tab(Tab.SECTION)
    pause(0.1)
    rgb, box = pixels_of(page.section), page.section.getViewBox()

    def is_drawn(distance_mm, thickness_um):
        x, y = box.mapViewToScene(QPointF(distance_mm, thickness_um)).toPoint().toTuple()
        return rgb[y, x, 2] > 40

    drawn = [is_drawn(mm, um) for mm in (1, 2.94, 5) for um in (250, 280)]
    assert drawn == [True, True, False, False, True, True]
    page.window().viewer.section.update(start=(0.5, 0.1), end=(0.5, 0.9))
    assert page.section.middle.getPath().boundingRect().isEmpty()


@pytest.mark.parametrize("name", ["تجربة واحد " * 30, "परीक्षण " * 30, "Long " * 60])
def test_a_narrow_label_and_a_picture_shorten_the_name_and_keep_the_id(name, monkeypatch):
    text, shown = Patient("2024-03-9917", name).label, shown_text(monkeypatch)
    narrow = ElidedLabel("", text)
    narrow.resize(200, 20)
    narrow.grab()
    with new_picture(200, 16, PAPER) as canvas:
        canvas.text(QRectF(0, 0, 200, 16), text, 13)
    ending = " · ID 2024-03-9917" if name.isascii() else "\u2069 · ID 2024-03-9917"
    assert [("…" in one, one.endswith(ending)) for one in shown] == [(True, True)] * 2


def test_a_label_loses_its_file_name_before_its_date():
    assert shorter("2024-01-05 · a.dcm") == "2024-01-05"


def test_dragging_a_zoomed_photo_pans_and_only_the_crops_rim_moves_it(viewer, photo_file):
    window = viewer(photo_file)
    view, crop = window.page.photo.view, window.session.estimate.macula.crop
    view.zoom(1.5)
    before = view.box.viewRect().center()
    drag(view, crop.point_at(0.4, 0.4), crop.point_at(0.5, 0.4))
    settle(window)
    assert window.session.estimate.macula.crop == crop
    assert view.box.viewRect().center().x() < before.x() - 20
    drag(view, crop.point_at(0.005, 0.3), crop.point_at(0.105, 0.3))
    settle(window)
    moved = window.session.estimate.macula.crop
    assert moved.centre == pytest.approx(crop.point_at(0.6, 0.5), abs=4)


def test_nasal_stays_on_the_discs_side_under_the_wrong_label(viewer, photo_file, monkeypatch):
    window = viewer(photo_file)
    window.page.open_tab(Tab.SECTION)
    press(window, "Shift+R")
    assert window.session.estimate.macula.eye is Eye.OD
    shown = shown_text(monkeypatch)
    window.page.map.view.grab()
    assert [text for text in shown if len(text) == 1] == list("SNIT")
    assert "from nasal to temporal" in window.page.section.caption.toPlainText()


def test_estimating_anyway_keeps_the_refusal_as_an_alarm(viewer, rgb, tmp_path):
    window = viewer(save(tmp_path / "dark.png", rgb // 8))
    message = window.page.banner.message
    refusal = message.text()
    press(window, "E")
    assert window.session.estimate
    assert refusal
    assert (refusal in message.text(), message.styleSheet()) == (True, ALARM)


def test_an_upside_down_photo_raises_an_alarm_that_offers_the_key(viewer, rgb, tmp_path):
    level = np.ascontiguousarray(rgb[::-1, ::-1])
    window = viewer(save(tmp_path / "turned.png", level))
    banner = window.page.banner
    assert ("upside down" in banner.message.text(), banner.message.styleSheet()) == (True, ALARM)
    assert (banner.upright.isVisible(), "(U)" in banner.upright.text()) == (True, True)
    banner.upright.click()
    settle(window)
    assert (banner.upright.isVisible(), banner.message.styleSheet()) == (False, "")


def test_each_stage_is_captioned_with_its_job(estimate):
    model = estimate.model
    manifest = msgspec.structs.replace(model.manifest, stage_captions=("Far", "Near", "Nearest"))
    captioned = replace(model, bundle=replace(model.bundle, manifest=manifest))
    scene = scenes_of(replace(estimate, model=captioned), TOPCON)[stage_key(2)]
    assert (scene.title, scene.job) == ("Network stage 2: near", "Near")


def test_the_model_card_holds_the_signs_models_too(viewer):
    window = viewer()
    press(window, "F2")
    card = dialog(window, MarkdownDialog).findChild(QTextBrowser).toPlainText()
    assert window.viewer.model.manifest.name in card
    assert bundled_signs_model().card.splitlines()[0].lstrip("# ") in card
