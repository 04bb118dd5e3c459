from dataclasses import replace
from datetime import date
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maculamap import Corrections, Eye
from maculamap.clinic.arranging import Arrangement, Filter, Order
from maculamap.clinic.entries import DecisionKind
from maculamap.clinic.keys import Stamp
from maculamap.clinic.listing import ListedPhoto, PhotoSummary
from maculamap.clinic.store import Store
from maculamap.clinic.visit_text import eye_lines
from maculamap.clinic.worklist import Worklist
from maculamap.photos.details import Details, Patient
from maculamap.photos.patterns import NamePattern
from maculamap.signs.names import Sign
from strategies import quick

patients = st.none() | st.builds(
    Patient,
    st.sampled_from(["", "Anonymous", "1", "01", "2"]),
    st.sampled_from(["", "Test, One", "one test", "Test, Two"]),
    st.sampled_from(["", "NORTH", "SOUTH"]),
    st.sampled_from([None, date(1940, 1, 1), date(1990, 1, 1)]),
    st.sampled_from(["", "F", "M"]),
)


def photo(name, patient="1", eye=Eye.OD, day=4, **found):
    patient = Patient(patient) if isinstance(patient, str) else patient
    details = Details(patient, day and date(2026, 3, day), eye)
    summary = PhotoSummary(Corrections(), **found)
    return ListedPhoto(Path(name).absolute(), Stamp(1, 0), details, details, name, name, summary)


def worklist_of(photos, folder=Path("nothing is saved")):
    worklist = Worklist(Store(folder), NamePattern(), "Dr One")
    worklist.update(photos)
    return worklist


def visits_of(photos):
    return Arrangement().rows(worklist_of(photos).visits)


def names(photos):
    return "".join(one.path.name for one in photos)


def test_a_visit_is_one_patients_day_and_an_unidentified_photo_stands_alone():
    week_later = replace(photo("g", "3", day=None), stamp=Stamp(1, 7 * 86_400 * 10**9))
    photos = [
        *(photo("a", day=1), photo("b"), photo("c", eye=Eye.OS), photo("d", "2")),
        *(photo("e", None), photo("f", None), week_later, photo("h", "3", day=None)),
    ]
    assert " ".join(names(visit.photos) for visit in visits_of(photos)) == "bc a d g h e f"


def test_undated_photos_in_different_folders_are_different_visits_unless_those_name_the_eyes():
    paths = "2024/OD/a", "2024/Left eye/b", "2025/c"
    assert [names(v.photos) for v in visits_of(photo(p, day=None) for p in paths)] == ["ba", "c"]


@quick
@given(st.lists(patients, max_size=12))
def test_a_visit_never_holds_two_people(people):
    for visit in visits_of(photo(str(n), one) for n, one in enumerate(people)):
        assert all(a.patient.is_same(b.patient) for a, b in combinations(visit.photos, 2))


def test_a_photo_that_says_less_joins_its_patient_unless_it_could_be_either_of_two():
    north, south = Patient("1", issuer="NORTH"), Patient("1", issuer="SOUTH")
    photos = [photo(str(n), one) for n, one in enumerate([north, "1", south, north])]
    assert (len(visits_of(photos[:2])), len(visits_of(photos))) == (1, 3)


def test_the_best_photo_is_chosen_by_quality_but_signs_in_any_photo_count():
    (visit,) = visits_of(
        [
            photo("a", refusal="Too dark."),
            photo("b", is_doubtful=True, sharpness=9, signs=(Sign.MEMBRANE,)),
            photo("c", sharpness=1),
            photo("d", sharpness=2),
            photo("e", eye=Eye.OS, refusal="Too dark."),
        ]
    )
    assert (names(visit.by_eye[Eye.OD]), names(visit.pair())) == ("dcba", "de")
    assert names(visit.pair([visit.paths[0], visit.paths[2]])) == "ae"
    assert [(eye, said.text) for eye, said in eye_lines(visit)] == [
        ("OD", "membrane"),
        ("OS", "ungradable"),
    ]


def test_a_row_keeps_the_signs_of_a_photo_whose_eye_is_unknown():
    unknown = photo("c", eye=None, signs=(Sign.MEMBRANE,))
    (visit,) = visits_of([photo("a"), photo("b", eye=Eye.OS), unknown])
    assert "membrane" in [said.text for _, said in eye_lines(visit)]


@pytest.mark.parametrize(
    ("order", "wanted", "query", "expected"),
    [
        (Order.PATIENT, Filter.ALL, "", "ecbda"),
        (Order.SIGNS, Filter.ALL, "", "edcba"),
        (Order.NEWEST, Filter.UNDECIDED, "", "bdc"),
        (Order.PATIENT, Filter.REFERRED, "", "ea"),
        (Order.PATIENT, Filter.URGENT, "", "e"),
        (Order.PATIENT, Filter.SIGNS, "", "cd"),
        (Order.PATIENT, Filter.UNGRADABLE_EYE, "", "b"),
        (Order.PATIENT, Filter.UNREPORTED, "", "ecbd"),
        (Order.PATIENT, Filter.ALL, "LÁSER seen", "a"),
        (Order.PATIENT, Filter.ALL, "alvarez", "c"),
        (Order.PATIENT, Filter.ALL, "membrane 03-02", "d"),
    ],
)
def test_sorting_filtering_and_searching(order, wanted, query, expected, tmp_path):
    photos = [
        photo("a", "10"),
        photo("b", Patient("2", "baker"), day=3, refusal="Too dark."),
        photo("c", Patient("3", "Álvarez"), day=1, signs=(Sign.VASCULAR,), swelling_score=0.3),
        photo("d", "9", day=2, signs=(Sign.MEMBRANE,), swelling_score=0.8),
        photo("e", "99"),
    ]
    worklist, first, last = worklist_of(photos, tmp_path), photos[0].path, photos[-1].path
    worklist.write_visit_note(worklist.visit_of(first), "", "Seen after laser")
    worklist.decide(worklist.visit_of(first), DecisionKind.REFER)
    worklist.decide(worklist.visit_of(last), DecisionKind.URGENT, "Detachment")
    worklist.mark_reported([worklist.visit_of(first)])
    rows = Arrangement(order, wanted, query).rows(worklist.visits)
    assert "".join(names(visit.photos) for visit in rows) == expected
