"""What one showing puts before a grader, and the arrays that a pack keeps of it."""

import math
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from maculamap.arrays import Array
from maculamap.estimate.hatching import hatching
from maculamap.estimate.maps import Maps
from maculamap.estimate.readings import Reading
from maculamap.geometry.grid import FIELD_MM, Grid
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Point, Square
from maculamap.photos.photo import Photo
from maculamap.signs.names import Lesion, Sign
from maculamap.signs.signs import Signs
from maculamap.studies.pack import Pack
from maculamap.studies.records import Item
from maculamap.thickness.etdrs import EtdrsGrid

TRUTH, JUDGED = "truth_um", "map_um"
MAPS: tuple[str, ...] = TRUTH, JUDGED
LOSSLESS_PX = 400
"""The side up to which a photo is kept as it is. A larger one is a JPEG of the same size."""
JPEG_OPTIONS = (
    *(cv2.IMWRITE_JPEG_QUALITY, 97),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)
JPEG_REDUCTIONS = {
    1: cv2.IMREAD_COLOR,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    8: cv2.IMREAD_REDUCED_COLOR_8,
}


@dataclass(frozen=True)
class Findings:
    """What the product says beside its map. Only the thickening study shows any of it."""

    signs: Signs
    hatched: Array
    low_um: Array
    high_um: Array
    centre: Reading | None
    rise_um: float
    """The most by which the map lies above a healthy eye's."""

    @property
    def hatched_share(self) -> float:
        return float(self.hatched.sum() / max(np.isfinite(self.low_um).sum(), 1))


@dataclass(frozen=True)
class Showing:
    photo: Photo
    crop: Square
    grid: EtdrsGrid
    pictured_eye: Eye | None
    maps_um: dict[str, Array]
    """The OCT's map under `TRUTH` and the estimate under `JUDGED`, where each is shown."""
    findings: Findings | None


def photo_arrays(
    photo: Photo, crop: Square, grid: EtdrsGrid, eye: Eye | None, *, is_whole: bool
) -> dict[str, Array]:
    """A photo's retina at full resolution, without what a camera wrote on it or around it."""
    around = photo.field_square if is_whole else crop
    side = round(around.size_px)
    # On whole pixels, so that none is interpolated.
    left, top = (round(start) for start in around.corner)
    square = Square(Point(left + side / 2, top + side / 2), side)
    patch = (photo.anonymous_patch if is_whole else photo.patch)(square, side, 1)
    place = crop.centre.x - left, crop.centre.y - top, crop.size_px
    arrays = {
        "crop": np.array(place),
        "grid": np.array([grid.field_mm, grid.across, grid.down]),
        **({"is_right_eye": np.array(eye is Eye.OD)} if eye else {}),
    }
    if side <= LOSSLESS_PX:
        return arrays | {"picture": patch.retina}
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(patch.retina, cv2.COLOR_RGBA2BGR), JPEG_OPTIONS)[1]
    return arrays | {"jpeg": jpeg, "side": np.array(side)}


def map_arrays(map_um: Array, rng: np.random.Generator) -> dict[str, Array]:
    """A map, with random bytes that give each showing a file of its own, and so hide repeats."""
    return {JUDGED: map_um.astype(np.float16), "salt": np.frombuffer(rng.bytes(8), np.uint8)}


def finding_arrays(maps: Maps, signs: Signs, centre: Reading | None) -> dict[str, Array]:
    masks: list[tuple[str, Array]] = [*signs.regions.items(), *signs.lesion_masks.items()]
    rise_um = np.nan_to_num(maps.rise_um).max()
    return {
        **{str(name): mask for name, mask in masks},
        "figures": np.array([signs.swelling_score, signs.exudate_mm, rise_um], float),
        "hatched": hatching(signs, maps.rise_um),
        "low_um": maps.low_um.astype(np.float16),
        "high_um": maps.high_um.astype(np.float16),
        "centre": np.array([centre.value_um, centre.low_um, centre.high_um] if centre else []),
    }


def load_showing(pack: Pack, item: Item) -> Showing:
    """Raises StudyError if a picture has changed. Format 1 kept only the macula of a photo."""
    arrays = pack.frozen(item.photo) | (pack.frozen(item.map) if item.map else {})
    if "jpeg" in arrays:
        side = int(arrays["side"])
        photo = Photo(side, side, partial(_decode, arrays["jpeg"]))
    else:
        photo = Photo.from_rgb(np.ascontiguousarray(arrays["picture"][..., :3]))
    crop, grid = photo.central_square, EtdrsGrid(FIELD_MM)
    if "crop" in arrays:
        x, y, size_px = arrays["crop"].tolist()
        crop, grid = Square(Point(x, y), size_px), EtdrsGrid(*arrays["grid"].tolist())
    maps_um = {n: arrays[n].astype(np.float32) for n in MAPS if n in arrays}
    eye = (Eye.OD if arrays["is_right_eye"] else Eye.OS) if "is_right_eye" in arrays else None
    findings = findings_in(arrays) if "hatched" in arrays else None
    return Showing(photo, crop, grid, eye, maps_um, findings)


def _decode(jpeg: Array, reduction: int) -> Array:
    return np.asarray(cv2.imdecode(jpeg, JPEG_REDUCTIONS[reduction]))[..., ::-1].copy()


def findings_in(arrays: dict[str, Array]) -> Findings:
    """The inverse of `finding_arrays`."""
    swelling_score, exudate_mm, rise_um = arrays["figures"].tolist()
    signs = Signs(
        {sign: arrays[sign] for sign in Sign if sign in arrays},
        {lesion: arrays[lesion] for lesion in Lesion},
        Grid(len(arrays[Lesion.EXUDATES])),
        swelling_score,
        None if math.isnan(exudate_mm) else exudate_mm,
    )
    centre = Reading(*arrays["centre"].tolist()) if arrays["centre"].size else None
    return Findings(signs, arrays["hatched"], arrays["low_um"], arrays["high_um"], centre, rise_um)
