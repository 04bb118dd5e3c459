"""Properties of crops, colour scales, sectors and stored files, for any input."""

import math
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from maculamap import Corrections, Eye, Point, RefusalError, Square
from maculamap.clinic.attachment import SCAN_LIMITS_MM, Attachment
from maculamap.clinic.playlists import Playlist, Slide
from maculamap.clinic.review import PhotoKey, Review
from maculamap.clinic.store import Store
from maculamap.geometry.grid import FIELD_MM
from maculamap.macula.anatomy import DISC_FOVEA_MM, Landmarks
from maculamap.macula.detection import Detection
from maculamap.macula.placement import place_macula
from maculamap.photos.details import Patient
from maculamap.photos.photo import Photo
from maculamap.studies.answers import AnswerLog, merge_answers
from maculamap.thickness.colours import THICKNESS_SCALES
from maculamap.thickness.etdrs import EtdrsGrid, mean_over_grid, sector_means

quick = settings(max_examples=40)
KEY = PhotoKey("ab" * 32, 1)

shares, seeds = st.floats(0, 1), st.integers(0, 2**32 - 1)
points = st.builds(Point, st.floats(-300, 1000), st.floats(-300, 1000))
squares = st.builds(Square, points, st.floats(8, 3000))
eyes = st.none() | st.sampled_from(Eye)
corrections = st.builds(
    Corrections, st.none() | squares, st.none() | points, st.none() | points, eyes, st.booleans()
)
grids = st.builds(EtdrsGrid, st.floats(6, 8), st.floats(0.4, 0.6), st.floats(0.4, 0.6))
scales = st.sampled_from(THICKNESS_SCALES)


def random_map(seed, blank_share=0.0):
    rng = np.random.default_rng(seed)
    values_um = rng.uniform(0, 500, (8, 8)).repeat(16, 0).repeat(16, 1).astype(np.float32)
    return np.where(rng.random((128, 128)) < blank_share, np.nan, values_um)


attachments = st.builds(
    replace,
    st.builds(Attachment.of, st.builds(random_map, seeds, shares), st.text()),
    eye=eyes,
    field_mm=st.floats(*SCAN_LIMITS_MM),
    fovea=st.tuples(shares, shares),
    is_confirmed=st.booleans(),
)
patients = st.none() | st.builds(Patient, st.text(), st.text())
reviews = st.builds(Review, corrections, st.text(), patients, st.none() | attachments)
slides = st.builds(Slide, st.sampled_from(["photo", "illustration"]), st.text())
playlists = st.builds(
    Playlist, st.lists(slides, max_size=4).map(tuple), st.booleans(), st.integers(1, 600), st.text()
)
answers = st.lists(
    st.tuples(st.sampled_from("abc"), st.none() | st.integers(0, 3), st.text()), max_size=5
)


@quick
@given(squares, shares, shares)
def test_a_place_in_a_crop_comes_back_from_its_point(square, across, down):
    place = square.fractions_of(square.point_at(across, down))
    assert place == pytest.approx((across, down), abs=1e-9)


@quick
@given(points, points)
def test_the_crop_is_7_mm_on_the_fovea_and_a_mirror_swaps_the_eye(fovea, disc):
    assume(abs(fovea.x - disc.x) > 1)
    marks = Landmarks(fovea, disc)
    disc_mm = math.dist(marks.crop.fractions_of(disc), (0.5, 0.5)) * FIELD_MM
    assert disc_mm == pytest.approx(DISC_FOVEA_MM)
    assert Landmarks(*(Point(-x, y) for x, y in (fovea, disc))).eye is not marks.eye


@quick
@given(shares, shares, st.floats(16, 62))
def test_a_patch_holds_the_pixels_that_its_square_names(across, down, size_px):
    """Red and green are four times a pixel's x and y."""
    steps = np.arange(2, 248, 4, dtype=np.uint8)
    photo = Photo.from_rgb(np.dstack([*np.meshgrid(steps, steps), np.full((62, 62), 99, np.uint8)]))
    square = Square(Point(*(size_px / 2 + np.array([across, down]) * (62 - size_px))), size_px)
    seen = photo.patch(square, 8).rgb[2, 5, :2] / 4
    assert seen == pytest.approx(np.array(square.point_at(5.5 / 8, 2.5 / 8)), abs=0.3)


@quick
@given(corrections)
def test_any_corrections_give_a_refusal_or_a_macula_that_is_flagged_if_misplaced(rgb, chosen):
    found = Detection(Point(352, 350), Point(112, 322), None)
    try:
        macula = place_macula(Photo.from_rgb(rgb), found, chosen)
    except RefusalError:
        return
    off_mm = math.dist(macula.fovea_place, (0.5, 0.5)) * macula.field_mm
    is_in_place = 6 <= macula.field_mm <= 8 and off_mm <= 0.75
    assert (macula.grid is not None) == is_in_place
    assert is_in_place or any("no sector numbers" in warning for warning in macula.warnings)
    assert macula.patch.inside.any()


@quick
@given(scales, st.floats(width=32))
def test_any_value_gets_its_colour_or_that_of_the_nearer_end_and_a_blank_none(scale, value_um):
    *rgb, alpha = scale.paint(np.array([value_um]))[0].tolist()
    if math.isnan(value_um):
        assert alpha == 0
    else:
        exact = scale.colours_at(np.clip(value_um, *scale.limits_um))
        assert (rgb, alpha) == (pytest.approx(exact, abs=1.1), 255)


@quick
@given(scales, st.floats(0, 500))
def test_a_colour_stands_for_one_thickness(scale, value_um):
    every_um = np.linspace(0, 500, 2001)
    is_alike = (scale.paint(every_um) == scale.paint(np.array([value_um]))).all(axis=1)
    assert abs(every_um[is_alike] - value_um).max() < 5


@quick
@given(grids, seeds, st.floats(0, 0.12))
def test_mirroring_map_grid_and_eye_changes_no_named_sector(grid, seed, blank_share):
    values_um = random_map(seed, blank_share)
    right = sector_means(values_um, grid)
    left = sector_means(values_um[:, ::-1], replace(grid, across=1 - grid.across))
    assert {sector.name_in(Eye.OS): um for sector, um in left.items()} == pytest.approx(
        {sector.name_in(Eye.OD): um for sector, um in right.items()}, abs=0.05, nan_ok=True
    )


@quick
@given(grids, st.floats(1, 500), seeds, st.floats(0, 0.2))
def test_blanks_never_pull_a_mean_down_and_one_blank_sector_voids_the_volume(
    grid, level_um, seed, blank_share
):
    means = sector_means(random_map(seed, blank_share) * 0 + level_um, grid)
    known = [um for um in means.values() if not math.isnan(um)]
    assert known == pytest.approx([level_um] * len(known), rel=1e-4)
    expected = level_um if len(known) == 9 else math.nan
    assert mean_over_grid(means) == pytest.approx(expected, rel=1e-4, nan_ok=True)


@quick
@given(st.floats(6.2, 8), seeds)
def test_the_sectors_add_up_to_the_mean_over_the_6_mm_circle(field_mm, seed):
    values_um, steps_mm = random_map(seed), ((np.arange(128) + 0.5) / 128 - 0.5) * field_mm
    in_circle = np.hypot(steps_mm, steps_mm[:, None]) <= 3
    total_um = mean_over_grid(sector_means(values_um, EtdrsGrid(field_mm)))
    assert total_um == pytest.approx(values_um[in_circle].mean(), abs=1)


@settings(quick, max_examples=15)
@given(st.lists(reviews, min_size=1, max_size=3))
def test_after_any_edits_the_store_holds_the_last_review_and_no_other_photos(edits):
    with tempfile.TemporaryDirectory() as folder:
        for before, after in zip([Review(), *edits], edits, strict=False):
            Store(Path(folder)).save_review(KEY, before, after)
        assert Store(Path(folder)).review(KEY) == edits[-1]
        assert Store(Path(folder)).review(PhotoKey("cd" * 32, 1)) == Review()


@quick
@given(st.dictionaries(st.text(), playlists, max_size=3))
def test_playlists_come_back_under_their_names(named):
    with tempfile.TemporaryDirectory() as folder:
        for name, playlist in named.items():
            Store(Path(folder)).save_playlist(name, playlist)
        assert Store(Path(folder)).playlists() == named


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
