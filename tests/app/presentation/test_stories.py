from dataclasses import astuple, replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maculamap import Corrections, Eye
from maculamap.clinic import examination as examinations
from maculamap.clinic.review import Attachment, Review
from maculamap.clinic.store import Store
from maculamap.errors import MaculaMapError
from maculamap.estimate.estimator import FOR_SCREENING
from maculamap.oct.maps import OctMap
from maculamap.photos.photo import Photo
from maculamap.photos.reading import load_photo
from maculamap.thickness.illustrations import NOTICE
from maculamap_app.presentation.choosing import show_from_folder
from maculamap_app.presentation.frames import Moment
from maculamap_app.presentation.playlists import SAMPLE_SHOW, Slide, StepKind
from maculamap_app.presentation.saving import film, picture_of
from maculamap_app.presentation.script import one_eye
from maculamap_app.presentation.stories import load_story, story_in
from maculamap_app.presentation.subjects import DRAWN_LESIONS, Setting, load_subject
from maculamap_resources import DRAWN_SAMPLE_PHOTO
from sick_eye import EXUDATE, MEMBRANE, exudate_outline, place_of, shown_text, sickened, stripes
from support import save, save_dicom


@pytest.fixture(scope="module")
def shipped(estimator, tmp_path_factory):
    setting = Setting(estimator.model, Store(tmp_path_factory.mktemp("store")))
    return [load_story(slide, setting) for slide in SAMPLE_SHOW.slides]


def words_of_steps(story, monkeypatch):
    """All that is really written on each step's frame."""
    shown, pages = shown_text(monkeypatch), []
    for index in range(len(story.steps)):
        picture_of(Moment.at_rest(story, index), "Title", 320)
        pages.append("\n".join(shown))
        shown.clear()
    monkeypatch.undo()
    return pages


def captions(story):
    return {step.kind: f"{step.caption} {step.note}" for step in story.steps}


def reviewed(path, setting, review):
    setting.store.save(setting.examine(path).key, Review(), review)
    return load_story(Slide.of_photo(path), setting)


def test_an_eyes_story_has_every_step_in_order_and_lasts_about_a_minute(shipped):
    story = shipped[0]
    assert list(captions(story)) == [kind for kind in StepKind if kind is not StepKind.OCT]
    assert 50 < len(list(film(story, 6, 100, sways=True))) / 10 < 80


@pytest.mark.parametrize(("rises_um", "told"), [((0, 0, 0), [1, 4]), ((0, 1, 40), [1, 3, 4])])
def test_a_stage_that_changes_nothing_is_skipped(rises_um, told, setting, estimate):
    stages_um = estimate.thickness_um + np.reshape(rises_um, (3, 1, 1))
    subject, _ = load_subject(SAMPLE_SHOW.slides[0], setting)
    steps = one_eye(subject, replace(estimate, stages_um=stages_um), Review())
    assert [step.last_pose.stage for step in steps if step.kind == "network"] == told


def test_only_the_first_eye_that_can_be_shown_has_the_whole_story(setting, photo_file, rgb):
    eye, refused = map(Slide.of_photo, (photo_file, save(photo_file.with_stem("dark"), rgb // 30)))
    playlist = replace(SAMPLE_SHOW, slides=(Slide("photo", "gone"), refused, eye, eye))
    whole, brief = (story_in(playlist, index, setting) for index in (2, 3))
    assert "network" in captions(whole)
    assert (list(captions(brief)), brief.steps[-1].last_pose.centre) == (["signs", "relief"], 1)


def test_the_encoder_comes_before_the_u_nets(shipped, monkeypatch):
    story = replace(shipped[0], steps=[s for s in shipped[0].steps if s.kind == "network"][-1:])
    lines = words_of_steps(story, monkeypatch)[0].splitlines()
    assert lines.index("Encoder") < lines.index("U-Net 1") < lines.index("U-Net 3")


def test_every_step_that_shows_a_narrow_interval_says_so_in_full(setting, photo_file, monkeypatch):
    real, eye = examinations.estimate_macula, Slide.of_photo(photo_file)
    monkeypatch.setattr(
        examinations, "estimate_macula", lambda *a: replace(real(*a), interval_note=FOR_SCREENING)
    )
    stories = (
        load_story(eye, setting),
        load_story(eye, setting, is_brief=True),
        load_story(Slide("illustration", "Oedema").paired_with(eye), setting),
    )
    for story in stories:
        pages = [page for page in words_of_steps(story, monkeypatch) if "90% interval" in page]
        assert pages
        assert all(FOR_SCREENING in page for page in pages)
    assert "right" in stories[-1].steps[-1].note


def test_every_frame_has_its_whole_caption_and_caveat_and_says_what_is_drawn(
    shipped, estimator, monkeypatch
):
    estimated = estimator.model.caveat, DRAWN_LESIONS
    for story, lines in zip(shipped, (estimated, estimated, [NOTICE], [NOTICE]), strict=True):
        for step, page in zip(story.steps, words_of_steps(story, monkeypatch), strict=True):
            assert [line for line in (step.caption, step.note, *lines) if line not in page] == []
            assert "…" not in page


@settings(max_examples=15)
@given(chosen=st.sets(st.integers(1, 10), min_size=1))
def test_any_choice_of_steps_moves_without_a_jump(shipped, chosen):
    story = replace(
        shipped[0], steps=tuple(shipped[0].steps[-index] for index in sorted(chosen)[::-1])
    )
    for before, after in pairwise(film(story, 6, 50, sways=True)):
        changes = np.subtract(
            astuple(replace(before.pose, stage=0)), astuple(replace(after.pose, stage=0))
        )
        assert abs(changes).max() < 0.15
        assert not (after.pose.tilt and after.pose.zoom < 0.999)


def test_a_copy_of_the_drawn_sample_still_says_that_it_is_drawn(setting, tmp_path):
    copy = save_dicom(tmp_path / "copy", load_photo(DRAWN_SAMPLE_PHOTO).reduced(2))
    assert load_story(Slide.of_photo(copy), setting).alert == DRAWN_LESIONS


def test_captions_follow_the_eye_and_never_call_a_patient_healthy(
    setting, tmp_path, rgb, monkeypatch
):
    path = save_dicom(tmp_path / "Zebra.dcm", rgb[:, ::-1], PatientName="Zebra")
    story = load_story(Slide.of_photo(path), setting)
    said = captions(story)
    assert ("a right eye" in said["photo"], "finds" in said["landmarks"]) == (True, True)
    assert "does not rule out swelling" in said["signs"]
    assert "Lesions" not in said["relief"]
    pair = load_story(Slide.of_photo(path).paired_with(Slide("illustration", "Oedema")), setting)
    assert NOTICE in pair.caveat != NOTICE
    pages = words_of_steps(story, monkeypatch) + words_of_steps(pair, monkeypatch)
    assert [word for word in ("Zebra", "healthy", "normal") if word in "".join(pages)] == []
    marked = Review(Corrections(fovea=setting.examine(path).landmarks.fovea))
    assert "by hand" in captions(reviewed(path, setting, marked))["landmarks"]


def test_signs_light_up_where_they_are_and_the_map_is_hatched(setting, photo_file, monkeypatch):
    real = examinations.estimate_macula
    monkeypatch.setattr(
        examinations, "estimate_macula", lambda *given, **named: sickened(real(*given, **named))
    )
    story = load_story(Slide.of_photo(photo_file), setting)
    (subject,) = story.subjects
    assert place_of(exudate_outline(subject.pictures.signs)) == pytest.approx(EXUDATE, abs=0.04)
    for picture in (subject.scene.overlay(), *story.network.maps[1:]):
        assert place_of(stripes(picture)) == pytest.approx(MEMBRANE, abs=0.04)
    assert "exudates or haemorrhage, and membrane" in captions(story)["signs"]
    assert "stripes" in captions(story)["relief"]


def test_an_oct_joins_the_story_once_confirmed_and_loses_its_writing(
    setting, photo_file, monkeypatch
):
    written = np.full((128, 128), 250.0)
    written[8:16, 4:60:5] = written[8, 4:60] = 350
    attached = Attachment.from_map(OctMap(written, "Zebra", eye=Eye.OS))
    assert "oct" not in captions(reviewed(photo_file, setting, Review(oct=attached)))
    story = reviewed(photo_file, setting, Review(oct=replace(attached, is_confirmed=True)))
    estimated_um, measured_um = (one.scene.values for one in story.subjects)
    assert np.nanmax(measured_um) == pytest.approx(250)
    assert f"off by {np.nanmean(abs(estimated_um - written)):.0f} µm" in story.steps[-1].note
    page = words_of_steps(replace(story, steps=story.steps[-1:]), monkeypatch)[0]
    assert ("OCT, as measured" in page, "Zebra" in page) == (True, False)


def test_a_narrower_oct_is_a_narrower_block_at_its_full_height(setting, photo_file):
    attached = Attachment.from_map(OctMap(np.full((64, 64), 300.0), "", 5, Eye.OS))
    story = reviewed(photo_file, setting, Review(oct=replace(attached, is_confirmed=True)))
    measured = story.subjects[1]
    assert measured.width_mm == pytest.approx(5, abs=0.25)
    assert measured.surface.heights == pytest.approx(300 * 8 / 7000, rel=0.001)


def test_a_name_on_the_retina_is_wiped_even_if_it_goes_undetected(
    setting, tmp_path, rgb, monkeypatch
):
    monkeypatch.setattr(Photo, "_writing", None)
    written = rgb.copy()
    for place in ((300, 90), (4, 24), (320, 630)):
        cv2.putText(written, "Li Wu", place, cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2)
    plain, named = (
        load_story(Slide.of_photo(save(tmp_path / name, pixels)), setting)
        .subjects[0]
        .pictures.whole
        for name, pixels in (("plain.png", rgb), ("named.png", written))
    )
    assert cv2.absdiff(plain, named).max() < 40


def test_a_show_from_a_folder_has_each_clear_eye_once_and_a_pair(setting, tmp_path, rgb):
    folder, drawn = tmp_path / "folder", load_photo(DRAWN_SAMPLE_PHOTO).reduced(2)
    save(folder / "dark.png", rgb // 9)
    (folder / "empty.jpg").touch()
    with pytest.raises(MaculaMapError, match="no photo that is clear"):
        show_from_folder(folder, setting, lambda things, *_: things)
    plain, swollen = (
        Slide.of_photo(save(folder / name, one)) for name, one in (("a.png", rgb), ("z.png", drawn))
    )
    save(folder / "copy.png", rgb)
    save(folder / "blurred.png", cv2.GaussianBlur(rgb[:, ::-1], (0, 0), 5))
    playlist = show_from_folder(folder, setting, lambda things, *_: things)
    assert playlist.slides == (swollen, plain.paired_with(swollen))
