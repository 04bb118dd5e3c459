import math

import numpy as np
import pytest

from maculamap import Point
from maculamap.arrays import blur
from maculamap.bundles.bundle import open_bundle
from maculamap.bundles.manifest import LandmarkManifest
from maculamap.datasets.landmarks import Example
from maculamap.evaluation.landmarks import covered
from maculamap.macula.finder import Landmarks
from maculamap.macula.locate import bundled_finder
from maculamap.photos.photo import Photo
from maculamap.training.data.landmark_views import training_view
from maculamap.training.landmark_labels import label_photos
from support import SAMPLE_DISC, SAMPLE_FOVEA, SAMPLE_SCALE, save
from tiny_runs import recipe_file, run

MARKS = Landmarks(*(Point(*np.multiply(one, SAMPLE_SCALE)) for one in (SAMPLE_FOVEA, SAMPLE_DISC)))
SHORT = 'based_on = "landmarks"\nbatch_size = 2\nfolds = 2\nsteps = 2\n'
TINY = SHORT + "network.widths = [4, 4, 4]"


@pytest.fixture
def marked(rgb, tmp_path):
    marks = ",".join(map(str, (*MARKS.fovea, *MARKS.disc)))
    rows = [f"{save(tmp_path / 'photos' / f'{n}.jpg', rgb).name},{marks}" for n in range(4)]
    header = "file,fovea_x,fovea_y,disc_x,disc_y"
    (tmp_path / "landmarks.csv").write_text("\n".join([header, *rows]))
    return tmp_path


def train(marked, text, *options):
    return run(
        "train", marked, "--out", marked / "m", "--recipe", recipe_file(marked, text), *options
    )


def test_the_recipe_trains_and_is_measured_on_other_photos(marked):
    train(marked, TINY)
    manifest = open_bundle(marked / "m", LandmarkManifest).manifest
    assert (manifest.name, manifest.figures["as taken"].photos) == ("m", 2)
    assert set(manifest.outputs) == {"fovea", "disc", "upside_down"}


def test_a_finder_starts_from_another_and_learns_no_copy_of_a_photo_that_scores_it(marked, rgb):
    save(marked / "more" / "copy.png", rgb)
    still = SHORT + "learning_rate = 0"
    train(marked, still, "--from", "bundled", "--unlabelled", marked / "more")
    assert open_bundle(marked / "m", LandmarkManifest).manifest.figures["as taken"].unsure == 0
    assert "model-labelled" not in (marked / "m" / "card.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [(("--from", "bundled"), "not of the recipe's shape"), (("--unlabelled", "."), "with --from")],
)
def test_a_start_that_cannot_be_used_says_why(options, cause, marked):
    outcome = train(marked, TINY, *options)
    assert (outcome.exit_code, cause in outcome.stderr) == (2, True)


def test_a_hidden_fovea_is_labelled_as_a_guess_and_a_useless_photo_not_at_all(rgb, tmp_path):
    hidden = covered(Example(Photo.from_rgb(rgb), MARKS), np.random.default_rng(0)).photo
    for name, pixels in enumerate((rgb, hidden.reduced(1), blur(rgb, 14))):
        save(tmp_path / f"{name}.png", pixels)
    clear, guessed = label_photos([tmp_path], bundled_finder())
    assert clear.error_mm == 0 < guessed.error_mm
    assert math.dist(guessed.landmarks.fovea, MARKS.fovea) / MARKS.px_per_mm < 0.75


def test_a_view_is_called_upside_down_where_its_fovea_was_put_above_its_disc(rgb):
    steep = Example(Photo.from_rgb(rgb), Landmarks(Point(352, 450), Point(150, 300)))
    rng, agree = np.random.default_rng(0), []
    for _ in range(60):
        view = training_view(steep, steep, 32, rng)
        assert view["places"].sum(axis=0) == pytest.approx([1, 1], abs=1e-4)
        if view["upside_down"] and not view["places"][-1].any():
            fovea_row, disc_row = view["places"].argmax(axis=0) // 32
            agree.append(view["upside_down"] == np.sign(disc_row - fovea_row))
    assert len(agree) > 15
    assert all(agree)
