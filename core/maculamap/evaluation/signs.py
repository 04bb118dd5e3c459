"""Set a signs network's thresholds, and score it within each source."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from maculamap.arrays import Array, resize_square
from maculamap.bundles.runners import Tensors
from maculamap.datasets.fingerprints import KnownPhotos, augmented_hashes
from maculamap.datasets.graded import NOT_GRADED, GradedData, GradedPhoto
from maculamap.errors import DatasetError
from maculamap.evaluation.tables import table
from maculamap.geometry.laterality import Eye
from maculamap.photos.photo import Patch
from maculamap.progress import progress_bar
from maculamap.signs.encoding import Encoding
from maculamap.signs.labels import LabelRules
from maculamap.signs.manifest import HEALTHY, GroupFigures, SourceFigures, Thresholds
from maculamap.signs.model import SignsModel
from maculamap.signs.names import CENTRAL_MM, SCORES, Lesion, Sign
from maculamap.signs.signs import read_signs
from maculamap.stats.auc import auc
from maculamap.stats.bootstrap import mean_with_interval

MIN_GROUP = 5
"""A finding with fewer photos gets no row."""
RARE_SHARE = 0.1
"""Of all false alarms, the share that a sign may have below the common threshold."""
DICE_CELLS, LESION_SHARE = 96, 0.25
"""Outlines are compared in so many cells across, of which those with that much lesion count."""


class _Result(NamedTuple):
    photo: GradedPhoto
    log_odds: dict[str, float]
    signs: tuple[Sign, ...]
    has_central_exudate: bool
    overlaps: dict[Lesion, tuple[int, int]]
    """For each mask of the dataset, the cells shared with the outline, and the cells of both."""


def set_thresholds(normal: Iterable[Tensors], false_alarms: float) -> Thresholds:
    """The lowest threshold for all signs that flags at most this share of normal maculae.

    A sign that they hardly ever come near gets a lower one. A rank for each sign would not do:
    a few photos that are graded as normal do show lesions, and would set the thresholds.
    """
    log_odds = np.array([[outputs[name] for name in SCORES] for outputs in normal])
    rare = np.quantile(log_odds, 1 - RARE_SHARE * false_alarms, axis=0, method="higher")
    candidates = (np.minimum(rare, common) for common in np.sort(log_odds.max(axis=1)))
    levels = next(one for one in candidates if (log_odds > one).any(1).mean() <= false_alarms)
    return dict(zip(map(str, SCORES), levels.tolist(), strict=True))


def score_signs(
    data: GradedData,
    chosen: Sequence[int],
    encode: Callable[[Patch, Eye | None], Encoding],
    thresholds: Thresholds,
    rules: LabelRules,
) -> dict[str, SourceFigures]:
    """The figures of the chosen photos, by source."""
    by_source: dict[str, list[_Result]] = {}
    for index in progress_bar(chosen, len(chosen), "Scoring"):
        photo, (crop, eye, lesions) = data.photos[index], data.crops[index]
        encoding = encode(crop, eye)
        signs = read_signs(encoding, thresholds)
        is_central = signs.exudate_mm is not None and signs.exudate_mm <= CENTRAL_MM
        log_odds = {name: float(encoding.outputs[name]) for name in SCORES}
        overlaps = {
            lesion: _overlap(signs.lesion_masks[lesion], shares)
            for lesion, shares in lesions.items()
            if NOT_GRADED not in photo.findings
        }
        result = _Result(photo, log_odds, tuple(signs), is_central, overlaps)
        by_source.setdefault(photo.source, []).append(result)
    return {source: _source_figures(results, rules) for source, results in by_source.items()}


def evaluate_signs(data: GradedData, model: SignsModel) -> dict[str, SourceFigures]:
    """Score a model on the patients of whom it learned no photo."""
    unseen = unseen_photos(data, model)
    if not unseen.size:
        raise DatasetError("The model learned from every patient of this dataset.")
    return score_signs(
        data, unseen.tolist(), model.encode, model.manifest.thresholds, model.label_rules
    )


def unseen_photos(data: GradedData, model: SignsModel) -> Array:
    """The indices of the photos whose patients set neither the model's weights nor thresholds."""
    known = KnownPhotos(model.manifest.fingerprints)
    learned = {
        photo.patient
        for photo, graded in zip(data.photos, data.crops, strict=True)
        if known.recognise(augmented_hashes(graded.crop)) is not None
    }
    return np.flatnonzero(~np.isin(data.patients, list(learned)))


def signs_report(figures: Mapping[str, SourceFigures]) -> str:
    """The figures as Markdown tables."""
    areas = [("AUC", *map(str.capitalize, SCORES), *(f"Dice, {lesion}" for lesion in Lesion))]
    shares = [
        (
            "Source",
            "Finding",
            "Photos",
            "Any sign, %",
            *map(str.capitalize, Sign),
            "Central exudate",
        )
    ]
    for source, own in figures.items():
        cells = (f"{own.auc[name]:.2f}" if name in own.auc else "" for name in SCORES)
        dice = (f"{own.dice[lesion]:.2f}" if lesion in own.dice else "" for lesion in Lesion)
        areas.append((source, *cells, *dice))
        for finding, group in own.groups.items():
            found = group.any_sign
            percent = f"{100 * found.value:.0f} ({100 * found.low:.0f} to {100 * found.high:.0f})"
            rest = (
                f"{100 * share:.0f}" for share in (*group.by_sign.values(), group.central_exudate)
            )
            shares.append((source, finding, str(group.photos), percent, *rest))
    note = "Brackets hold 95% bootstrap intervals over patients. A photo may have several findings."
    return "\n\n".join([note, table(areas), table(shares)])


def _source_figures(results: Sequence[_Result], rules: LabelRules) -> SourceFigures:
    labels, areas = [rules.labels_of(one.photo.findings) for one in results], {}
    for name in SCORES:
        rows = [
            (one.log_odds[name], own[name], one.photo.patient)
            for one, own in zip(results, labels, strict=True)
            if name in own
        ]
        if len({label for _, label, _ in rows}) == 2:
            scores, truths, patients = zip(*rows, strict=True)
            if area := auc(np.array(scores), np.array(truths), patients):
                areas[str(name)] = area
    counts = Counter(finding for one in results for finding in one.photo.findings)
    groups = {HEALTHY: [one for one in results if rules.is_normal(one.photo.findings)]} | {
        finding: [one for one in results if finding in one.photo.findings]
        for finding in sorted(counts)
        if not rules.is_normal([finding])
    }
    large = {name: _group_figures(own) for name, own in groups.items() if len(own) >= MIN_GROUP}
    dice = {}
    for lesion in Lesion:
        shared, both = sum(
            (np.array(one.overlaps.get(lesion, (0, 0))) for one in results), start=np.zeros(2)
        )
        if both:
            dice[lesion] = float(2 * shared / both)
    return SourceFigures(areas, large, dice)


def _overlap(outlined: Array, shares: Array) -> tuple[int, int]:
    own, true = (
        resize_square(one.astype(np.float32), DICE_CELLS) > LESION_SHARE
        for one in (outlined, shares)
    )
    return int((own & true).sum()), int(own.sum() + true.sum())


def _group_figures(results: Sequence[_Result]) -> GroupFigures:
    patients = [one.photo.patient for one in results]
    return GroupFigures(
        photos=len(results),
        any_sign=mean_with_interval(np.array([bool(one.signs) for one in results]), patients),
        by_sign={sign: float(np.mean([sign in one.signs for one in results])) for sign in Sign},
        central_exudate=float(np.mean([one.has_central_exudate for one in results])),
    )
