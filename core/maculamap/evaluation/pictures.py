"""The paper's four metrics, which compare heightmap pictures and not micrometres."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cv2
import msgspec
import numpy as np

from maculamap.arrays import Array, filled
from maculamap.bundles.runners import DeviceNetwork, Network
from maculamap.datasets.pairs import Pair
from maculamap.estimate.outputs import Output
from maculamap.evaluation.cases import Case
from maculamap.evaluation.tables import table
from maculamap.photos.enhancement import TO_UNIT, enhance
from maculamap.stats.bootstrap import mean_with_interval
from maculamap.stats.figures import ValueWithInterval
from maculamap.thickness.overlay import draw_heightmap, grey_under, heightmap_of
from maculamap_resources import DISCRIMINATOR

SMALLEST_MSE = 1e-10
WANGS_SSIM = {
    "data_range": 1,
    "channel_axis": -1,
    "gaussian_weights": True,
    "use_sample_covariance": False,
}
"""The options that give the SSIM of Wang et al. 2004."""
MEAN_PICTURE, AVERAGE_EYE = "Constant: the mean picture", "Constant: the average eye"
PICTURE_COLUMNS = "SSIM", "PSNR, dB", "MSE × 1000", "Feature distance"
PICTURE_NOTE = (
    "SSIM, PSNR, MSE and the distance between one fixed discriminator's features compare "
    "heightmap pictures. Both constants are made from other patients."
)


class Likeness(NamedTuple):
    """The paper's metrics of one picture against the true one, with levels from 0 to 1."""

    ssim: float
    psnr_db: float
    mse: float
    feature_distance: float


class PictureMetrics(msgspec.Struct, frozen=True):
    """The mean of each `Likeness` over the photos."""

    ssim: ValueWithInterval
    psnr_db: ValueWithInterval
    mse: ValueWithInterval
    feature_distance: ValueWithInterval


class PictureFigures(msgspec.Struct, frozen=True):
    model: PictureMetrics
    constant: PictureMetrics
    """One picture for every photo: the mean of other patients' heightmaps."""
    average_eye: PictureMetrics
    """Another constant. It keeps the clipped channels that a mean loses, which SSIM rewards."""


class Constant:
    """The constant baseline: a mean heightmap, and a cache of the average eyes drawn over it."""

    def __init__(self, picture: Array) -> None:
        self.picture, self.grey = picture, grey_under(picture)
        self._average_eyes: dict[int, Array] = {}

    def average_eye(self, average_um: Array) -> Array:
        if (key := zlib.crc32(average_um.tobytes())) not in self._average_eyes:
            self._average_eyes[key] = draw_heightmap(average_um, self.grey)
        return self._average_eyes[key]


def constant_pictures(pairs: Iterable[Pair], groups: Array) -> dict[int, Constant]:
    """For each group of pairs, the mean heightmap of all the other groups."""
    sums: dict[int, Array] = {}
    for pair, group in zip(pairs, groups.tolist(), strict=True):
        sums[group] = sums.get(group, 0) + heightmap_of(pair.truth_um, pair.overlay).astype(float)
    total = np.sum(list(sums.values()), axis=0)
    return {group: Constant((total - own) / np.sum(groups != group)) for group, own in sums.items()}


def likenesses(case: Case, constant: Constant) -> list[Likeness]:
    """A case's metrics, in the order of `PictureFigures`. Maps are drawn on the constant's grey."""
    output, likeness = case.output, likeness_to(case.pair)
    if output.picture_scores is not None:
        own = Likeness(*output.picture_scores.tolist())
    elif output.picture is not None:
        own = likeness(output.picture)
    else:
        own = likeness(draw_heightmap(filled(case.maps().thickness_um), constant.grey))
    return [
        own,
        likeness(constant.picture),
        likeness(constant.average_eye(case.templates.average_um)),
    ]


def with_scores_for_picture(output: Output, pair: Pair) -> Output:
    """The output with any picture replaced by its scores, since a picture may show vessels."""
    if output.picture is None:
        return output
    return replace(output, picture=None, picture_scores=np.array(likeness_to(pair)(output.picture)))


def likeness_to(pair: Pair) -> Callable[[Array], Likeness]:
    """A function that measures a heightmap, with levels from 0 to 255, against this pair's."""
    from skimage.metrics import structural_similarity

    photo = enhance(pair.crop, "clahe") * TO_UNIT
    truth = heightmap_of(pair.truth_um, pair.overlay) * TO_UNIT
    true_features = _features(photo, truth)

    def likeness(levels: Array) -> Likeness:
        picture = levels.astype(np.float32) * TO_UNIT
        mse = cv2.norm(picture, truth, cv2.NORM_L2SQR) / truth.size
        distance = cv2.norm(_features(photo, picture), true_features, cv2.NORM_L1)
        ssim = float(structural_similarity(picture, truth, **WANGS_SSIM))
        return Likeness(ssim, -10 * np.log10(max(mse, SMALLEST_MSE)), mse, distance)

    return likeness


def picture_figures(by_photo: Array, patients: Sequence[str]) -> PictureFigures:
    """The means of the `likenesses` of each photo."""
    return PictureFigures(
        *(
            PictureMetrics(*(mean_with_interval(values, patients) for values in by_metric))
            for by_metric in np.moveaxis(by_photo, 0, -1)
        )
    )


def picture_cells(metrics: PictureMetrics, sign: str = "") -> tuple[str, ...]:
    return (
        f"{metrics.ssim:{sign}.3f}",
        f"{metrics.psnr_db:{sign}.2f}",
        f"{metrics.mse.times(1000):{sign}.2f}",
        f"{metrics.feature_distance:{sign}.3f}",
    )


def picture_report(figures: PictureFigures) -> str:
    rows = [
        ("The paper's metrics", *PICTURE_COLUMNS),
        ("Model", *picture_cells(figures.model)),
        (MEAN_PICTURE, *picture_cells(figures.constant)),
        (AVERAGE_EYE, *picture_cells(figures.average_eye)),
    ]
    return f"{table(rows)}\n\n{PICTURE_NOTE} They say little about thickness."


def _features(photo: Array, heightmap: Array) -> Array:
    (features,) = _discriminator()({"image": cv2.merge([photo, heightmap])}).values()
    return features


@cache
def _discriminator() -> Network:
    """The one discriminator for every model, whose distances could otherwise not be compared."""
    return DeviceNetwork(DISCRIMINATOR.read_bytes(), "Discriminator")
