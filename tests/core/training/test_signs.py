import json

import numpy as np
import pytest

from gpus import assert_runs_on_the_gpu
from maculamap.arrays import blur, resize_square, to_uint8
from maculamap.datasets.graded import list_graded, read_graded
from maculamap.disk_list import DiskList
from maculamap.errors import DatasetError
from maculamap.signs.model import load_signs_model
from maculamap.signs.names import SCORES, Lesion
from maculamap.training.recipes.loading import load_recipe
from maculamap.training.signs.objective import objective
from maculamap.training.signs.run import split_graded
from maculamap.training.signs.samples import SignsSampler, graded_sample
from support import sample_rgb, save, vessel_tree
from tiny_dinov2 import write_tiny_dinov2
from tiny_runs import recipe_file, run

TINY = """
based_on = "signs"
pretrained = ""
bfloat16 = false
width = 0.05
input_px = 64
batch_size = 4
folds = 3
steps = 2
features = 4
teacher = {{ model = '{}', blocks = [1, 2], components = 6, bfloat16 = false }}
"""
FOVEA = np.s_[340:362, 340:362]


def graded_folder(folder, patients, seed=0):
    """Two photos a patient, each with its own vessels. The second has a marked exudate."""
    lines, rgb = ["file,patient,diagnosis"], sample_rgb()
    for number in range(2 * patients):
        photo, mask = rgb.astype(np.float32), np.zeros_like(rgb)
        crop = photo[200:520, 200:520]
        crop[:] = (
            blur(crop, 4) * (1 - 0.3 * resize_square(vessel_tree([seed, number]), 320))[..., None]
        )
        if number % 2:
            photo[FOVEA] *= 1.5
            mask[FOVEA] = 255
        save(folder / "photos" / f"{number}.jpg", to_uint8(photo))
        save(folder / "masks" / f"{number}.png", mask)
        diagnosis = "severe non proliferative" if number % 2 else "normal fundus"
        lines.append(f"{number}.jpg,P{number // 2},{diagnosis}")
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    return graded_folder(tmp_path_factory.mktemp("graded") / "ours", 6)


@pytest.fixture(scope="module")
def data(graded):
    return read_graded([graded], 64)


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    return recipe_file(folder, TINY.format(write_tiny_dinov2(folder)))


@pytest.fixture(scope="module")
def trained(graded, recipe, tmp_path_factory):
    out = tmp_path_factory.mktemp("signs") / "model"
    outcome = run("train", graded, "--out", out, "--recipe", recipe)
    assert outcome.exit_code == 0, outcome.output
    assert "Signs, teacher" in outcome.stderr
    return out


def findings_of(folder, table):
    for name in "ab":
        save(folder / "photos" / f"{name}.png", np.zeros((8, 8, 3), np.uint8))
    (folder / "labels.csv").write_text(table)
    return [photo.findings for photo in list_graded(folder)]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("file,Macular oedema,age\na,1,70\nb,0,61", [("macular oedema",), ()]),
        ("file;drusen;myopia\na;Yes;1.0\nb;no;", [("drusen", "myopia"), ("not graded",)]),
        ("file,diagnosis\na,Drusen; cataract\nb,", [("drusen", "cataract"), ("not graded",)]),
        ("file,exudate_grade\na,2\nb,0", [("exudate grade 2",), ("exudate grade 0",)]),
        ("file,drusen\na,Y\nb,n/a", [("drusen",), ("not graded",)]),
        ("file,retinopathy\na,No\nb,mild", [("no retinopathy",), ("mild retinopathy",)]),
        ("file,retinopathy\na,None\nb,", [("no retinopathy",), ("not graded",)]),
        (
            "file,retinopathy,maculopathy\na,Mild,0\nb,severe,1",
            [("mild retinopathy",), ("diabetic maculopathy", "severe retinopathy")],
        ),
    ],
)
def test_findings_are_read_as_people_write_them(tmp_path, table, expected):
    assert findings_of(tmp_path, table) == expected


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("file,age\na,70\nb,61", "has no findings"),
        ("file,exudate_grade\na,3\nb,0", "write 0, 1 or 2"),
        ("file,drusen,myopia\na,1,0\nb,maybe,0", "maybe for drusen"),
        ("file,retinopathy,maculopathy\na,mild,M1\nb,none,M0", "M1 for maculopathy"),
        ("file,retinopathy\na,3\nb,2", "3 for retinopathy"),
        ("file,drusen\na,1\na,0", "a second time"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(tmp_path, table, cause):
    with pytest.raises(DatasetError, match=cause):
        findings_of(tmp_path, table)


def test_a_mask_is_cropped_with_its_photo_and_gives_the_grade(data):
    grades = [photo.findings[-1] for photo in data.photos]
    for grade, graded in zip(grades, data.crops, strict=True):
        is_marked = graded.lesions[Lesion.EXUDATES][24:40, 24:40].any()
        assert grade == ("exudate grade 2" if is_marked else "exudate grade 0")
    assert grades.count("exudate grade 2") == 6
    assert len(set(data.patients)) == 6


def marked_photo(folder, rgb, **pictures):
    """The only photo of a dataset, which has marks of these greys at its fovea."""
    save(folder / "photos" / "a.jpg", rgb)
    for name, grey in pictures.items():
        marks = np.zeros_like(rgb)
        marks[FOVEA] = grey
        save(folder / name.replace("_", "/") / "a.png", marks)
    data = read_graded([folder], 64)
    return data.photos[0], data.crops[0]


def test_each_lesion_may_have_a_folder_of_masks(tmp_path, rgb):
    photo, graded = marked_photo(tmp_path, rgb, masks_exudates=0, masks_haemorrhage=255)
    assert photo.findings == ("exudate grade 0", "marked haemorrhage")
    assert not graded.lesions[Lesion.EXUDATES].any()
    blood = np.argwhere(graded.lesions[Lesion.HAEMORRHAGE] > 0.5)
    assert (len(blood), *blood.mean(axis=0)) == pytest.approx((16, 31.5, 31.5), abs=4)


@pytest.mark.parametrize(
    ("grey", "findings"), [(255, ("exudate grade 2", "not graded")), (64, ("not graded",))]
)
def test_a_rough_region_rules_lesions_out_only_around_it(grey, findings, tmp_path, rgb):
    photo, graded = marked_photo(tmp_path, rgb, regions_exudates=grey)
    assert photo.findings == findings
    sample = graded_sample(photo, graded, load_recipe("signs").labels)
    assert np.isnan(sample.maps["exudates_map"][16, 16])
    assert (np.nanmax(sample.maps["exudates_map"]), list(sample.maps)) == (0, ["exudates_map"])


def test_no_patient_both_trains_and_measures_or_sets_thresholds(data, recipe):
    split = split_graded(data.photos, load_recipe(recipe))
    patients = [{data.patients[index] for index in part} for part in split]
    assert ([*map(len, patients)], len(set.union(*patients))) == ([2, 2, 2], 6)


def test_copies_of_a_photo_count_as_one_patient(tmp_path, rgb):
    for name, quality in ("a", 95), ("b", 70):
        save(tmp_path / "photos" / f"{name}.jpg", rgb, 1, quality)
    (tmp_path / "labels.csv").write_text("file,drusen\na,1\nb,0")
    assert len(set(read_graded([tmp_path], 64).patients)) == 1


def test_an_unknown_label_teaches_nothing(data, recipe):
    recipe = load_recipe(recipe)
    graded = zip(data.photos, data.crops, strict=True)
    samples = DiskList(graded_sample(*one, recipe.labels) for one in graded)
    sampler = SignsSampler(data.photos, samples, samples, recipe)
    batch = sampler.draw(range(32), np.random.default_rng(0))
    said = {name: np.zeros((32, 1, 1, 1), "f4") for name in batch}
    said |= {f"{name}_map": np.zeros((32, 4, 4, 1), "f4") for name in SCORES}
    said |= {f"{name}_map": np.zeros((32, 32, 32, 1), "f4") for name in Lesion}
    unknown = {name: 0 * one if name.endswith("_mask") else one for name, one in batch.items()}
    terms = objective(said, batch, is_taught=False)
    # Photos that were marked for exudates alone say nothing of blood.
    assert [name for name, term in terms.items() if not float(term) > 0] == ["haemorrhage"]
    terms = objective(said, unknown, is_taught=True)
    assert not [name for name, term in terms.items() if float(term)]


def test_the_recipe_trains_with_its_teacher_and_is_scored_only_on_other_patients(graded, trained):
    model = load_signs_model(trained)
    assert len(model.manifest.fingerprints) == 6
    assert model.manifest.outputs["features"].shape == (4, 4, 4)
    assert "not a diagnosis" in model.card
    scored = json.loads(run("evaluate", graded, "--model", trained, "--json").stdout)
    area = model.manifest.figures["ours"].auc["vascular"]
    assert scored["ours"]["auc"]["vascular"]["value"] == pytest.approx(area.value)


def test_a_trained_encoder_runs_wholly_on_a_gpu(lavapipe, trained):
    assert_runs_on_the_gpu(trained / "network.tflite")
