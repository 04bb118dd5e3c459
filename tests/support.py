"""Photos, maps and datasets for tests, all made from the sample photo or from formulas."""

import csv
import dataclasses

import cv2
import numpy as np
import pydicom
from pydicom import uid

from maculamap import Corrections, Point, Square
from maculamap.arrays import blur, jpeg_round_trip, resize_square
from maculamap.photos.reading import load_photo
from maculamap.studies.design import Design
from maculamap.studies.questions import PRESETS, Protocol
from maculamap.thickness.colours import TOPCON
from maculamap.thickness.illustrations import illustrations
from maculamap_resources import SAMPLE_PHOTO

SAMPLE_FOVEA, SAMPLE_DISC = Point(705, 700), Point(225, 645)
SAMPLE_SCALE = 0.5
"""Most tests use the sample at half its size."""
BY_HAND = Corrections(crop=Square(Point(352, 350), 355))


def sample_rgb(scale=SAMPLE_SCALE):
    rgb = load_photo(SAMPLE_PHOTO).reduced(1)[:1408, :1408]
    return cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def save(path, rgb, *options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), rgb[..., ::-1], options)[1].tobytes())
    return path


def save_dicom(path, rgb, bits=8, **attributes):
    dataset = pydicom.Dataset()
    dataset.SpecificCharacterSet = "ISO_IR 192"
    dataset.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    dataset.StudyInstanceUID = uid.generate_uid()
    dataset.set_pixel_data(rgb, "RGB", bits)
    dataset.update(attributes)
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def table_rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def bump(across, down, base_um=250.0, height_um=190.0):
    steps = (np.arange(128, dtype=np.float32) + 0.5) / 128
    squared = (steps[None, :] - across) ** 2 + (steps[:, None] - down) ** 2
    return base_um + height_um * np.exp(-squared / (2 * 0.07**2))


def with_map(estimate, thickness_um):
    return dataclasses.replace(
        estimate,
        thickness_um=thickness_um,
        stages_um=np.stack([thickness_um] * 3),
        low_um=thickness_um - 30,
        high_um=thickness_um + 50,
    )


def overlay_of(thickness_um, grey, quality=95):
    exact = 0.3 * TOPCON.colours_at(thickness_um) + np.asarray(grey)[..., None]
    return jpeg_round_trip(np.clip(exact.round(), 0, 255).astype(np.uint8), quality)


def vessel_tree(seed):
    """How much darker each pixel is for an eye's own vessels, from 0 to 1."""
    rng, tree = np.random.default_rng(seed), np.zeros((512, 512), np.uint8)
    for _ in range(24):
        turns = rng.uniform(0, 7) + rng.normal(0, 0.3, 30).cumsum()
        path = rng.uniform(0, 512, 2) + 10 * np.column_stack([np.cos(turns), np.sin(turns)]).cumsum(
            0
        )
        cv2.polylines(tree, [path.astype(np.int32)], False, 255, int(rng.integers(3, 8)))
    return resize_square(tree, 128) / 255


def make_pairs(folder, patients=6, seed=0):
    """Two eyes a patient. Each has its own vessels, and a bright spot where its map has a bump."""
    rng, photo = np.random.default_rng(seed), load_photo(SAMPLE_PHOTO)
    lines = ["file,patient,eye_id"]
    for number in range(2 * patients):
        centre = Point(*(np.array(SAMPLE_FOVEA) + rng.uniform(-150, 150, 2)))
        spot = bump(*rng.uniform(0.3, 0.7, 2), base_um=0, height_um=1)
        ground = blur(photo.patch(Square(centre, rng.uniform(500, 700)), 128).rgb, 4)
        rgb = ground * (1 - 0.25 * vessel_tree([seed, number]))[..., None] + 70 * spot[..., None]
        thickness_um = illustrations()["Healthy pit"] + 120 * spot + rng.normal(0, 15)
        save(folder / "fundus" / f"{number:03}.png", np.clip(rgb, 0, 255).astype(np.uint8))
        save(folder / "heightmap" / f"{number:03}.png", overlay_of(thickness_um, 10))
        lines.append(f"{number:03}.png,P{number // 2},E{number}")
    (folder / "pairs.csv").write_text("\n".join(lines) + "\n")
    return folder


def study_design(protocol=Protocol.PAPER, **changes):
    usual = {"graders": ("A", "B"), "cases": 4, "practice_cases": 0, "repeat_share": 0, "seed": 0}
    return Design("Test", protocol, **{"wording": PRESETS[protocol]} | usual | changes)


def pdf_pages(pdf):
    """The text of each page, in the order in which it was drawn."""
    import pypdfium2

    pages = pypdfium2.PdfDocument(pdf)
    return [" ".join(page.get_textpage().get_text_bounded().split()) for page in pages]
