import tempfile
from dataclasses import replace
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from maculamap.clinic.keys import MISSING, draft_key
from maculamap.clinic.review import SCAN_LIMITS_MM, Attachment, Review, merged_notes
from maculamap.clinic.store import Store
from maculamap.oct.maps import OctMap
from maculamap.photos.details import Patient
from strategies import corrections, eyes, quick, random_map, seeds, shares

KEY, OTHER = (draft_key(Path(name), MISSING) for name in "ab")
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
patients = st.none() | st.builds(Patient, st.text(), st.text(), st.text(), st.dates())
notes = st.dictionaries(st.text(), st.text(min_size=1), max_size=2)
reviews = st.builds(Review, corrections, notes, patients, st.none() | attachments)


@settings(quick, max_examples=15)
@given(st.lists(reviews, min_size=1, max_size=3))
def test_after_any_edits_the_store_holds_the_last_review_and_no_other_photos(edits):
    with tempfile.TemporaryDirectory() as folder:
        for before, after in zip([Review(), *edits], edits, strict=False):
            Store(Path(folder)).save(KEY, before, after)
        assert Store(Path(folder)).find(KEY).review == edits[-1]
        assert Store(Path(folder)).find(OTHER).review == Review()


texts = st.text("ab \n", max_size=8)


@settings(quick, max_examples=200)
@given(texts, texts, texts)
def test_merged_notes_keep_every_line_that_either_side_added(before, theirs, mine):
    merged = merged_notes(theirs, before, mine).split("\n")
    for side in filter(None, (theirs, mine)):
        assert set(side.split("\n")) - set(before.split("\n")) <= set(merged)
