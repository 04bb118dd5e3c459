"""What each U-Net of a generator is for, and how well it does that."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from maculamap.arrays import Array, filled, resize_square
from maculamap.bundles.figures import StageFigures
from maculamap.estimate.generator import Generator
from maculamap.evaluation.cases import Case
from maculamap.evaluation.scoring import map_figures
from maculamap.geometry.grid import Grid
from maculamap.training.data.lesions import drawn_lesions, swollen
from maculamap.training.recipes.thickness import GeneratorShape

DRAWINGS = 100
DRAWN_AREAS_MM2 = (0.1, 15.0)
CENTRAL_RADIUS_MM = 1.5


def stage_captions(shape: GeneratorShape) -> tuple[str, ...]:
    """Two words on each U-Net's view of the lesions, where it has one."""
    cells = shape.lesion_cells
    ends = {min(cells): "Coarse view", max(cells): "Closest view"} if cells else {}
    return tuple(ends.get(count, "Closer view") for count in cells)


def stage_figures(cases: Sequence[Case], generator: Generator) -> tuple[StageFigures, ...]:
    """The figures of each stage on its own, and then those of the map."""
    errors = [
        map_figures(replace(case, output=case.output.stage(stage)) for case in cases).error
        for stage in range(generator.stages)
    ]
    errors.append(map_figures(cases).error)
    if not generator.lesions_px:
        return tuple(map(StageFigures, errors))
    rng, size_px = np.random.default_rng(0), generator.lesions_px
    drawn = [_with_lesions(cases[n % len(cases)], generator, size_px, rng) for n in range(DRAWINGS)]
    maps_um, rule_um = (np.stack(part) for part in zip(*drawn, strict=True))
    from_rule_um = np.abs(maps_um - rule_um).mean(axis=(0, 2)).tolist()
    steps_um = [None, *np.abs(np.diff(maps_um[:, :-1], axis=1)).mean(axis=(0, 2)).tolist(), None]
    return tuple(map(StageFigures, errors, from_rule_um, steps_um))


def _with_lesions(
    case: Case, generator: Generator, size_px: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The central 3 mm of each stage and of the map with drawn lesions, and what the rule wants."""
    lesions = drawn_lesions(size_px, rng, DRAWN_AREAS_MM2)
    plain, drawn = (
        generator.run(case.pair.crop, own)[1] for own in (generator.no_lesions, lesions)
    )
    typical_um = resize_square(filled(case.templates.typical_um(plain.right_eye_chance)), size_px)
    wanted_um = [swollen(one, typical_um, lesions) for one in (*plain.stages_um, plain.map_um)]
    central = Grid(size_px).distances_mm() <= CENTRAL_RADIUS_MM
    return np.stack([*drawn.stages_um, drawn.map_um])[:, central], np.stack(wanted_um)[:, central]
