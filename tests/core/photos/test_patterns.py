from datetime import date
from pathlib import PurePath

import pytest

from maculamap import Eye
from maculamap.errors import PatternError
from maculamap.photos.details import Details, Patient
from maculamap.photos.patterns import NamePattern


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        (
            "{id}_{date}_{eye}*",
            "x/0042_20260304_OS_2.JPG",
            Details(Patient("0042"), date(2026, 3, 4), Eye.OS),
        ),
        ("{id}_{eye}.jpg", "A_7_right.png", Details(Patient("A_7"), None, Eye.OD)),
        ("{name}/*", "x/Test_Person/IM1", Details(Patient("", "Test Person"))),
        ("{id}_{eye}*", "12_Lastname.jpg", Details()),
        ("{id}_{date}", "holiday.jpg", Details()),
        ("", "0042.jpg", Details()),
    ],
)
def test_file_name_patterns(pattern, path, expected):
    assert NamePattern(pattern).apply(PurePath(path), Details()) == expected


@pytest.mark.parametrize("pattern", ["{patient}", "{id}_{id}", "{id}{name}", "{id}*"])
def test_an_ambiguous_pattern_is_refused(pattern):
    with pytest.raises(PatternError):
        NamePattern(pattern)


def test_what_dicom_says_comes_before_the_file_name():
    stated = Details(Patient("1"), date(2020, 1, 1), Eye.OD)
    assert NamePattern("{id}_{date}_{eye}").apply(PurePath("2_20260304_OS.dcm"), stated) == stated
