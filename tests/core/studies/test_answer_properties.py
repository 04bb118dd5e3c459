import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from maculamap.studies.records import AnswerLog, merge_answers
from strategies import quick, shares

answers = st.lists(
    st.tuples(st.sampled_from("abc"), st.none() | st.integers(0, 3), st.text()), max_size=5
)


@quick
@given(answers.filter(bool), shares)
def test_answers_cut_off_anywhere_keep_every_whole_one_and_merge_once(given_answers, share):
    with tempfile.TemporaryDirectory() as folder:
        own, copy = Path(folder, "own"), Path(folder, "copy")
        log = AnswerLog(own)
        for answer in given_answers:
            log.record(*answer)
        (sitting,) = own.iterdir()
        content = sitting.read_bytes()[: round(share * sitting.stat().st_size)]
        sitting.write_bytes(content)
        whole = given_answers[: content.count(b"\n")]
        assert [merge_answers(own, copy) for _ in range(2)] == [len(whole), 0]
        latest = {item: kept[-1] for item, kept in AnswerLog(copy).history.items()}
        assert {item: (last.score, last.comment) for item, last in latest.items()} == {
            item: (score, comment) for item, score, comment in whole
        }
