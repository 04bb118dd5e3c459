"""Fit once for each fold, and keep what each fit makes of the patients whom it left out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from maculamap.bundles.figures import Tuning
from maculamap.datasets.pairs import Pair
from maculamap.estimate.generator import Generator
from maculamap.estimate.maps import Templates
from maculamap.estimate.outputs import Output
from maculamap.evaluation.bscans import ScanCase, scan_case
from maculamap.evaluation.cases import run_on_pair
from maculamap.evaluation.held_out import HeldOut
from maculamap.evaluation.pictures import with_scores_for_picture
from maculamap.training.data.splitting import Split, evenly
from maculamap.training.data.training_data import TrainingData
from maculamap.training.data.training_set import Chosen
from maculamap.training.engine.export import Exported
from maculamap.training.events import Monitor
from maculamap.training.previews import PREVIEW_CASES

FITS_SHARE = 0.85
"""The rest of a run goes into reading the dataset before, and measuring the model after."""


@dataclass(frozen=True)
class Fit:
    """The result of one fit, which later fits do not change."""

    generator: Generator
    templates: Templates
    export: Callable[[], Exported]
    tuning: Tuning | None = None


class Fits(Protocol):
    """A way to make a model from some of a dataset: training, or fine-tuning."""

    def fit(self, chosen: Chosen, label: str, watched: Sequence[Pair] = ()) -> Fit:
        """Learn from the chosen cases. The `watched` pairs are only shown in the logs."""


class HeldOutFits(NamedTuple):
    pairs: HeldOut
    blurred: list[HeldOut]
    """The same after each blur."""
    scans: dict[int, ScanCase]
    """By the index of each held-out eye with B-scans."""
    last: Fit


def hold_out(
    fits: Fits, data: TrainingData, split: Split, monitor: Monitor, blurs_px: Sequence[float] = ()
) -> HeldOutFits:
    """Run each of the split's fits, and then its generator on the cases that it left out."""
    pairs, templates, scans = data.dataset.pairs, [], {}
    outputs: dict[int, list[Output]] = {}
    for number, folds in enumerate(split.fits):
        label = f"Fold {number + 1}" if split.is_cross_validation else "Training"
        monitor.begin_part(share_of_each_fit(split))
        is_out, scan_is_out = split.fit_of_pair == number, np.isin(split.scan_folds, folds)
        left_out = np.flatnonzero(is_out).tolist()
        watched = [pairs[index] for index in evenly(left_out, PREVIEW_CASES)]
        chosen = Chosen(np.flatnonzero(~is_out), np.flatnonzero(~scan_is_out).tolist())
        fit = fits.fit(chosen, label, watched)
        templates += [fit.templates] * len(folds)
        for index in monitor.track(left_out, len(left_out), f"{label}, scoring"):
            pair = pairs[index]
            blurred = (run_on_pair(fit.generator, pair, sigma) for sigma in blurs_px)
            outputs[index] = [
                with_scores_for_picture(run_on_pair(fit.generator, pair), pair),
                *(replace(output, picture=None) for output in blurred),
            ]
        for index in np.flatnonzero(scan_is_out).tolist():
            scans[index] = scan_case(data.scans[index], fit.generator, fit.templates)
    by_blur = zip(*(outputs[index] for index in split.held_out), strict=True)
    plain, *others = (HeldOut.of(own, split.folds[split.held_out], templates) for own in by_blur)
    return HeldOutFits(plain, others, scans, fit)


def share_of_each_fit(split: Split) -> float:
    """The share of a run's time that each fit takes. Cross-validation ends with one more."""
    return FITS_SHARE / (len(split.fits) + split.is_cross_validation)
