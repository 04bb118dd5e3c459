"""The paper's four metrics as Markdown."""

import msgspec

from maculamap.bundles.figures import ValueWithInterval
from maculamap.evaluation.pictures import PictureFigures, PictureMetrics
from maculamap.evaluation.tables import table, with_interval

MEAN_PICTURE, AVERAGE_EYE = "Constant: the mean picture", "Constant: the average eye"
PICTURE_COLUMNS = "SSIM", "PSNR, dB", "MSE × 1000", "Feature distance"
PICTURE_NOTE = (
    "SSIM, PSNR, MSE and the distance between one fixed discriminator's features compare "
    "heightmap pictures. Both constants are made from other patients."
)


def picture_cells(metrics: PictureMetrics, sign: str = "") -> tuple[str, ...]:
    mse = ValueWithInterval(*(1000 * value for value in msgspec.structs.astuple(metrics.mse)))
    return (
        with_interval(metrics.ssim, f"{sign}.3f"),
        with_interval(metrics.psnr_db, f"{sign}.2f"),
        with_interval(mse, f"{sign}.2f"),
        with_interval(metrics.feature_distance, f"{sign}.3f"),
    )


def picture_report(figures: PictureFigures) -> str:
    rows = [
        ("The paper's metrics", *PICTURE_COLUMNS),
        ("Model", *picture_cells(figures.model)),
        (MEAN_PICTURE, *picture_cells(figures.constant)),
        (AVERAGE_EYE, *picture_cells(figures.average_eye)),
    ]
    return f"{table(rows)}\n\n{PICTURE_NOTE} They say little about thickness."
