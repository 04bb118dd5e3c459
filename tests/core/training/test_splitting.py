import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from maculamap.datasets.splits import patient_folds
from maculamap.disk_list import DiskList
from maculamap.parallel import in_order
from maculamap.training.data.splitting import MAX_HELD_OUT, NEVER_HELD_OUT, plan_split
from systems import IS_WINDOWS


@pytest.mark.parametrize(("photos", "cross_validate"), [(200, True), (200, False), (35_000, True)])
def test_no_patient_is_on_both_sides_of_any_fit(photos, cross_validate):
    patients = np.random.default_rng(photos).integers(photos // 2, size=photos).astype(str)
    learned = set(patients[:20])
    split = plan_split(patients, 5, 0, cross_validate=cross_validate, already_learned=learned)
    assert len(set(zip(patients, split.folds, strict=True))) == len(set(patients))
    assert (split.folds[:20] == NEVER_HELD_OUT).all()
    assert len(split.fits) == (5 if cross_validate and photos == 200 else 1)
    assert photos / 40 < len(split.held_out) <= MAX_HELD_OUT
    assert set(split.fit_of_pair[split.held_out]) == set(range(len(split.fits)))


@pytest.mark.parametrize("seed", range(5))
def test_stratified_folds_keep_patients_whole_and_share_out_a_rare_stratum(seed):
    numbers = np.random.default_rng(seed).permutation(np.arange(120) % 40)
    strata = np.where(numbers < 5, "rare", "common")
    strata[-1] = "only in a later photo"
    folds = patient_folds(numbers.astype(str).tolist(), 5, seed, strata.tolist())
    fold_of = dict(zip(numbers, folds, strict=True))
    assert [fold_of[number] for number in numbers] == folds.tolist()
    assert sorted(fold_of[number] for number in range(5)) == [0, 1, 2, 3, 4]
    assert np.bincount([*fold_of.values()]).tolist() == [8] * 5


def test_each_fold_gets_its_share_of_the_patients_with_oedema_in_either_eye():
    scans = [
        SimpleNamespace(patient=f"P{n}", series="A", has_oedema=n < 4 and is_second)
        for n in range(20)
        for is_second in (False, True)
    ]
    split = plan_split(list("abcdefgh"), 4, 0, cross_validate=True).with_scans(scans, 0)
    assert split.scan_folds[::2] == split.scan_folds[1::2]
    assert sorted(split.scan_folds[:8:2]) == [0, 1, 2, 3]


def test_a_shelf_gives_back_what_it_was_given_and_holds_none_of_it_in_memory(tmp_path):
    tracemalloc.start()
    shelf = DiskList(
        (np.full(25_000, n, np.float32) for n in range(200)), near=tmp_path / "not/yet"
    )
    values = [one[0] for one in in_order(shelf.__getitem__, range(199, -1, -1), threads=2)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert values == list(range(199, -1, -1))
    assert IS_WINDOWS or not list(tmp_path.iterdir())  # There it has a name until it is closed.
    assert peak < 200 * 100_000 / 10
