"""The Python interface, and each export format."""

import os
from functools import partial

import cv2
import numpy as np
from inputs import megabytes
from timing import Figure, median_ms

from maculamap import Estimator
from maculamap.clinic.examination import examine
from maculamap.clinic.review import Review
from maculamap.estimate.estimator import estimate_macula
from maculamap.processes import silenced_stderr
from maculamap_app.drawing.canvas import ensure_application
from maculamap_app.exports.export_data import export_data_of
from maculamap_app.exports.formats import FORMATS
from maculamap_resources import SAMPLE_PHOTO


def paper_generator():
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    with silenced_stderr():
        import tensorflow as tf

    from maculamap.training.painting import PictureGenerator
    from maculamap.training.recipes.loading import load_recipe

    compiled = tf.function(PictureGenerator(load_recipe("paper")).network)
    crop = np.zeros((1, 128, 128, 3), np.float32)
    return Figure(
        "The paper's generator", median_ms(lambda: compiled({"image": crop})["stage_3"].numpy(), 20)
    )


def measure(inputs):
    estimator, large = Estimator(), inputs.full_size[0]
    estimate, model, paper = estimator.estimate(SAMPLE_PHOTO), estimator.model, paper_generator()
    with_signs_ms = median_ms(lambda: estimate_macula(estimate.macula, model), 300)
    yield Figure("One crop to map, with its signs", with_signs_ms, baseline=paper, at_most=1 / 20)
    for path in (SAMPLE_PHOTO, large, inputs.heavy):
        rows, columns, _ = cv2.imread(path).shape
        yield Figure(
            f"A JPEG of {columns}×{rows} and {megabytes(path)} to a map",
            median_ms(partial(estimator.estimate, path), 20),
            baseline=Figure("`cv2.imread`", median_ms(partial(cv2.imread, path), 10)),
        )
    ensure_application()
    data = [export_data_of(examine(large, Review(), estimator.model))]
    for name, export in FORMATS.items():
        yield Figure(f"An estimate to {name}", median_ms(partial(export.render, data), 5))
