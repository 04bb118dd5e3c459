from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtWidgets import QLabel, QTextBrowser

from driving import actions, as_on_screen, dialog, drag, hover, pause, press, settle, wait_until
from maculamap import Eye
from maculamap.clinic import examination as examinations
from maculamap.estimate.estimator import FOR_SCREENING
from maculamap.photos.details import Patient
from maculamap.signs.model import bundled_signs_model
from maculamap.signs.names import Lesion, Sign
from maculamap.signs.signs import Signs
from maculamap.thickness.colours import TOPCON
from maculamap_app.drawing.bullseye import bullseye_of
from maculamap_app.drawing.canvas import new_picture, shorter, to_array
from maculamap_app.drawing.palette import PAPER
from maculamap_app.drawing.scenes import scenes_of, stage_key
from maculamap_app.drawing.summary import summary_of
from maculamap_app.ui.dialogs import MarkdownDialog
from maculamap_app.ui.theme import ALARM
from maculamap_app.ui.views.surface_view import PRESET_VIEWS
from maculamap_app.ui.widgets import ElidedLabel
from maculamap_app.viewer.state.options import Tab
from maculamap_resources import DRAWN_SAMPLE_PHOTO
from made_up_signs import for_screening, outputs, seeing, signs_of, with_manifest
from sick_eye import (
    EXUDATE,
    GRID,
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
    assert [mark.style.label for mark in view.sign_marks] == ["Membrane, roughly", "Hard exudates"]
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
    assert page.section.content.plot.hatching.path().isEmpty()
    window.viewer.section.update(start=(0, 0.25), end=(1, 0.25))
    span = page.section.content.plot.hatching.path().boundingRect()
    assert (span.left(), span.right()) == pytest.approx((1.75 - 1.2, 1.75 + 1.2), abs=0.1)


@pytest.mark.usefixtures("sick_eyes")
def test_the_surface_is_hatched(viewer, photo_file):
    window = viewer(photo_file)
    window.viewer.camera.set(PRESET_VIEWS["above"][1])
    view = window.page.surface.view
    hatched = as_on_screen(view).astype(int)
    view.show_scene(replace(view.surface.scene, hatched=None), 8)
    across, down = place_of((as_on_screen(view) - hatched).max(axis=2) > 40)
    at = QPointF(across * view.width(), down * view.height())
    assert view.place_under(at) == pytest.approx(MEMBRANE, abs=0.04)


@pytest.mark.parametrize("seen", [(), (Sign.FLUID,)])
def test_a_narrow_interval_is_shown_with_its_note(seen, viewer, estimator, photo_file, monkeypatch):
    seeing(monkeypatch, signs_of(outputs(*seen)))
    window, shown = (
        viewer(photo_file, model=for_screening(estimator.model)),
        shown_text(monkeypatch),
    )
    window.grab()
    labels = [one.text() for one in window.findChildren(QLabel) if one.isVisible()]
    assert (FOR_SCREENING in " ".join([*labels, *shown])) == (not seen)


def test_the_section_draws_nothing_across_a_blank(viewer, photo_file, monkeypatch):
    holed, real = bump(0, 0, height_um=0), examinations.estimate_macula
    holed[:, 56:72] = np.nan
    monkeypatch.setattr(examinations, "estimate_macula", lambda *a: with_map(real(*a), holed))
    page = viewer(photo_file).page
    page.open_tab(Tab.SECTION)
    pause(0.1)
    rgb, box = pixels_of(page.section.content.plot), page.section.content.plot.getViewBox()

    def is_drawn(distance_mm, thickness_um):
        x, y = box.mapViewToScene(QPointF(distance_mm, thickness_um)).toPoint().toTuple()
        return rgb[y, x, 2] > 40

    drawn = [is_drawn(mm, um) for mm in (1, 2.94, 5) for um in (250, 280)]
    assert drawn == [True, True, False, False, True, True]
    page.window().viewer.section.update(start=(0.5, 0.1), end=(0.5, 0.9))
    assert page.section.content.plot.middle.getPath().boundingRect().isEmpty()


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
    assert "from nasal to temporal" in window.page.section.content.plot.caption.toPlainText()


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
    captioned = with_manifest(estimate.model, stage_captions=("Far", "Near", "Nearest"))
    scene = scenes_of(replace(estimate, model=captioned), TOPCON)[stage_key(2)]
    assert (scene.title, scene.job) == ("Network stage 2: near", "Near")


def test_the_model_card_holds_the_signs_models_too(viewer):
    window = viewer()
    press(window, "F2")
    card = dialog(window, MarkdownDialog).findChild(QTextBrowser).toPlainText()
    assert window.viewer.model.manifest.name in card
    assert bundled_signs_model().card.splitlines()[0].lstrip("# ") in card


@pytest.mark.parametrize("size", [(1366, 768), (1580, 980)])
def test_two_photos_have_a_third_of_the_window(viewer, clinic, size):
    window = viewer(clinic / "sub")
    window.resize(*size)
    views = [side.photo.view for side in window.visit_page.sides]
    wait_until(lambda: sum(min(v.size().toTuple()) ** 2 for v in views) >= size[0] * size[1] / 3)
    for side in window.visit_page.sides:
        assert min(side.map.view.height(), side.surface.view.width()) >= 110
        centre = side.session.estimate.sectors()["centre"]
        assert centre.value_text in side.centre.text()
        assert centre.range_text in side.interval.text()


def test_the_crops_handles_show_only_when_they_are_wanted(viewer, photo_file):
    window = viewer(photo_file)
    view, crop = window.page.photo.view, window.session.estimate.macula.crop

    def has_handles():
        return any(handle.isVisible() for handle in view.crop_box.getHandles())

    hover(view, *crop.point_at(0.5, 0.5))
    assert has_handles()
    hover(view, *crop.point_at(-0.3, 0.5))
    assert not has_handles()
    press(window, "C")
    assert has_handles()


def test_the_surface_is_cut_along_the_sections_line(viewer, photo_file):
    window = viewer(photo_file)
    window.page.open_tab(Tab.SECTION)
    window.viewer.section.update(start=(0.1, 0.3), end=(0.9, 0.7))
    (face,) = (
        side for side in window.page.section.content.surface.view.block.near_walls if side.is_cut
    )
    assert face.places[[0, -1]] == pytest.approx(np.array([(0, 0.25), (1, 0.75)]))
    window.page.open_tab(Tab.SURFACE)
    assert window.page.surface.view.block.cut is None


@pytest.mark.parametrize(("rise_um", "said"), [(2, "hardly differ"), (40, "by up to 40 µm")])
def test_the_stages_share_a_camera_and_say_how_far_they_differ(
    viewer, photo_file, monkeypatch, rise_um, said
):
    def with_stages(*given, real=examinations.estimate_macula):
        estimate = real(*given)
        return replace(
            estimate, stages_um=np.add(estimate.thickness_um, [[[0]], [[0]], [[rise_um]]])
        )

    monkeypatch.setattr(examinations, "estimate_macula", with_stages)
    window = viewer(photo_file)
    press(window, "Ctrl+6", "Left")
    stages = window.page.stages
    assert said in stages.verdict.text()
    assert [one.surface.block.azimuth_degrees for one in stages.columns] == [346] * 4
    window.viewer.open([DRAWN_SAMPLE_PHOTO])
    wait_until(window.page.photo.isVisible)


def test_a_speck_is_quieter_than_a_bleed_and_only_a_raised_sector_is_bold(estimate):
    signs = sickened(estimate).signs

    def with_blood(radius_mm):
        blood = GRID.distances_mm(*EXUDATE) < radius_mm
        seen = Signs({Sign.VASCULAR: blood}, {Lesion.HAEMORRHAGE: blood}, GRID, 0.1, None)
        return summary_of(replace(estimate, signs=seen)).tone(PAPER)

    assert (with_blood(0.1), with_blood(1.5)) == (PAPER.slight_signs, PAPER.marked_signs)
    for rise_um, bold in ((0, set()), (90, {"centre"})):
        rise = rise_um * (estimate.grid.distances_mm() < 0.5).astype(np.float32)
        sectors = bullseye_of(replace(estimate, signs=signs, rise_um=rise)).sectors
        assert {name for name, figures in sectors.items() if figures.is_raised} == bold


@pytest.mark.usefixtures("sick_eyes")
def test_an_anonymous_picture_of_the_surface_has_no_lesions(viewer, photo_file, monkeypatch):
    window, saved = viewer(photo_file), []
    monkeypatch.setattr(window.exporter, "save_view", lambda view, *_: saved.append(to_array(view)))
    for anonymous in (False, True):
        window.viewer.options.update(anonymous=anonymous)
        actions(window)["export.surface"].trigger()
    assert (saved[0].astype(int) - saved[1] > 100).any(axis=2).sum() > 100
