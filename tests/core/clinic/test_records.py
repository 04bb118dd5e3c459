import shutil

import pytest

from maculamap import Corrections, Eye, Turn
from maculamap.clinic.examination import read_photo
from maculamap.clinic.keys import review_key
from maculamap.clinic.listing import saved_review
from maculamap.clinic.photo_queue import read_worklist
from maculamap.clinic.review import Review
from maculamap.clinic.store import Store
from maculamap.photos.details import Patient
from maculamap.photos.patterns import NamePattern
from support import save, save_dicom

SEEN = Review(Corrections(eye=Eye.OD, turn=Turn.HALF), {"Dr One": "Seen"})
BY_FOLDER, NO_PATTERN = NamePattern("{id}/*"), NamePattern()
HEADER = {"PatientID": "1", "PatientName": "Test^One", "IssuerOfPatientID": "NORTH"}


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "user")


def key_of(path, pattern=NO_PATTERN):
    return review_key(path, read_photo(path, pattern))


def seen_by_all(store, path, pattern=NO_PATTERN):
    """Whether the viewer, an import and the list, which must agree, give this file the review."""
    found = store.find(key_of(path, pattern))
    assert saved_review(path, read_photo(path, pattern).details, store) == found.review
    assert read_worklist([path], store, pattern).photos[path].review == found.review
    assert found.review in (SEEN, Review())
    return found.review == SEEN


@pytest.mark.parametrize(
    ("edit", "is_kept"),
    [
        ({"StudyDescription": "Added by the archive"}, True),
        ({"PatientName": "Test^Won", "PatientBirthDate": "19400101"}, True),
        ({"PatientID": "2"}, False),
        ({"IssuerOfPatientID": "SOUTH"}, False),
    ],
)
def test_a_header_edit_keeps_the_review_and_another_id_is_asked_about(
    store, rgb, tmp_path, edit, is_kept
):
    path = save_dicom(tmp_path / "eye.dcm", rgb, **HEADER)
    store.save(key_of(path), Review(), SEEN)
    save_dicom(path, rgb, **HEADER | edit)
    assert seen_by_all(store, path) == is_kept
    assert [one.review for one in store.find(key_of(path)).offers] == [SEEN] * (not is_kept)


@pytest.mark.parametrize(("patient_id", "offers"), [("1", 1), ("2", 0)])
def test_other_pixels_under_the_same_name_are_only_offered_the_same_patients_review(
    store, rgb, tmp_path, patient_id, offers
):
    path = save_dicom(tmp_path / "eye.dcm", rgb, **HEADER)
    store.save(key_of(path), Review(), SEEN)
    save_dicom(path, rgb[:, ::-1], **HEADER | {"PatientID": patient_id})
    assert (seen_by_all(store, path), len(store.find(key_of(path)).offers)) == (False, offers)


@pytest.mark.parametrize("pattern_then", [BY_FOLDER, NO_PATTERN])
def test_one_file_under_two_patients_has_two_reviews(store, rgb, tmp_path, pattern_then):
    first, second = (save(tmp_path / name / "eye.jpg", rgb) for name in ("11", "22"))
    store.save(key_of(first, pattern_then), Review(), SEEN)
    assert [seen_by_all(store, path, BY_FOLDER) for path in (second, first)] == [False, True]
    store.save(key_of(second, BY_FOLDER), Review(), Review(notes={"": "Another"}))
    assert store.find(key_of(second, BY_FOLDER)).review == Review(notes={"": "Another"})
    assert seen_by_all(store, first, BY_FOLDER)
    assert seen_by_all(store, first, NO_PATTERN)


def test_a_review_follows_a_moved_file_and_corrects_its_row_in_the_list(
    store, photo_file, tmp_path
):
    store.save(key_of(photo_file), Review(), Review(SEEN.corrections, patient=Patient("9")))
    moved = shutil.move(photo_file, tmp_path / "moved")
    entry = read_worklist([moved], store, NO_PATTERN).photos[moved]
    assert (entry.patient, entry.eye) == (Patient("9"), Eye.OD)
