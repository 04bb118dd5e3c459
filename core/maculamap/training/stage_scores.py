"""What each U-Net of a generator is for, and how well it does that."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from maculamap.bundles.figures import StageFigures
from maculamap.estimate.cues import LESIONS, MAP_PX, PLACES, places
from maculamap.estimate.generator import Generator
from maculamap.evaluation.cases import Case
from maculamap.evaluation.scoring import map_figures
from maculamap.geometry.grid import FIELD_MM, Grid
from maculamap.training.data.training_data import TrainingData
from maculamap.training.recipes.thickness import GeneratorShape

CENTRAL_RADIUS_MM = 1.5
EXUDATES_MM2 = 0.1
"""From this area on, a photo counts as one with exudates."""


def stage_captions(shape: GeneratorShape) -> tuple[str, ...]:
    """Two words on each U-Net's view of the lesions, where those differ."""
    cells = shape.lesion_cells
    ends = {min(cells): "Coarse view", max(cells): "Closest view"} if cells else {}
    return tuple(ends.get(count, "Closer view") for count in cells)


def stage_figures(
    cases: Sequence[Case], generator: Generator, data: TrainingData
) -> tuple[StageFigures, ...]:
    """The figures of each stage on its own, and then those of the map."""
    errors = [
        map_figures(replace(case, output=case.output.stage(stage)) for case in cases).error
        for stage in range(generator.stages)
    ]
    errors.append(map_figures(cases).error)
    is_trained_here = generator.is_encoded and not data.start
    cues = (views.cues(0) | {PLACES: places()} for views in (data.views if is_trained_here else ()))
    central = Grid(MAP_PX).distances_mm() <= CENTRAL_RADIUS_MM
    stages_um = [
        generator.from_cues(one).stages_um[:, central]
        for one in cues
        if one[LESIONS][..., 0].mean() * FIELD_MM**2 >= EXUDATES_MM2
    ]
    if not stages_um:
        return tuple(map(StageFigures, errors))
    steps_um = np.abs(np.diff(stages_um, axis=1)).mean(axis=(0, 2)).tolist()
    return tuple(map(StageFigures, errors, [None, *steps_um, None]))
