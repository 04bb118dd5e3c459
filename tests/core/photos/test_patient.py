from dataclasses import replace
from datetime import date

import pytest

from maculamap.photos.details import Patient

ONE = Patient("T1", "Test, One", "NORTH", date(1940, 1, 1), "F")


@pytest.mark.parametrize(
    ("change", "fact"),
    [
        ({"id": "T2"}, "ID"),
        ({"issuer": "SOUTH"}, "issuer"),
        ({"name": "Test, Two"}, "name"),
        ({"birth_date": date(1990, 1, 1)}, "birth date"),
        ({"sex": "M"}, "sex"),
    ],
)
def test_any_difference_makes_two_people(change, fact):
    other = replace(ONE, **change)
    assert (ONE.is_same(other), ONE.differences(other)) == (False, [fact])


def test_what_one_file_leaves_out_or_spells_otherwise_is_no_difference():
    assert ONE.is_same(Patient("T1"))
    assert ONE.is_same(Patient("T1", "one TEST", "North"))


@pytest.mark.parametrize(
    ("one", "other"),
    [("ab123", "AB 123"), ("0041275", "41275.0"), ("41,275", "41275"), ("\uff21\uff11", "a1 ")],
)
def test_an_id_is_the_same_however_it_was_typed_or_saved(one, other):
    assert Patient(one).is_same(Patient(other))
    assert Patient(one).key == Patient(other).key


@pytest.mark.parametrize(("one", "other"), [("A-1", "A1"), ("A01", "A1"), ("1.10", "1.1")])
def test_other_ids_stay_apart(one, other):
    assert not Patient(one).is_same(Patient(other))


def test_accents_make_no_other_name():
    assert Patient("1", "Łukasz Müller").is_same(Patient("1", "MULLER^LUKASZ"))


def test_names_that_differ_only_in_their_vowel_signs_are_two_names():
    assert not Patient("1", "रमा").is_same(Patient("1", "रमी"))


@pytest.mark.parametrize("no_id", ["", "Anonymous", "ANON", "unknown", "0000", "-", "N/A"])
def test_a_name_alone_identifies_nobody(no_id):
    assert not replace(ONE, id=no_id).is_same(replace(ONE, id=no_id))


def test_a_right_to_left_name_is_kept_from_reordering_the_id():
    assert Patient("2024-03", "تجربة").label == "\u2068تجربة\u2069 · ID 2024-03"
    assert Patient("2024-03", "\u2069\u202eTest").label == "\u2068Test\u2069 · ID 2024-03"
