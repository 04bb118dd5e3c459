import tempfile
from dataclasses import replace
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from maculamap.clinic.attachment import SCAN_LIMITS_MM, Attachment
from maculamap.clinic.review import PhotoKey, Review
from maculamap.clinic.store import Store
from maculamap.oct.maps import OctMap
from maculamap.photos.details import Patient
from strategies import corrections, eyes, quick, random_map, seeds, shares

KEY = PhotoKey("ab" * 32, 1)
attachments = st.builds(
    replace,
    st.builds(
        Attachment.from_map, st.builds(OctMap, st.builds(random_map, seeds, shares), st.text())
    ),
    eye=eyes,
    field_mm=st.floats(*SCAN_LIMITS_MM),
    fovea=st.tuples(shares, shares),
    is_confirmed=st.booleans(),
)
patients = st.none() | st.builds(Patient, st.text(), st.text())
reviews = st.builds(Review, corrections, st.text(), patients, st.none() | attachments)


@settings(quick, max_examples=15)
@given(st.lists(reviews, min_size=1, max_size=3))
def test_after_any_edits_the_store_holds_the_last_review_and_no_other_photos(edits):
    with tempfile.TemporaryDirectory() as folder:
        for before, after in zip([Review(), *edits], edits, strict=False):
            Store(Path(folder)).save_review(KEY, before, after)
        assert Store(Path(folder)).review(KEY) == edits[-1]
        assert Store(Path(folder)).review(PhotoKey("cd" * 32, 1)) == Review()
