"""Fit an adaptation in closed form: forward selection of its terms, with folds of patients."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from maculamap.arrays import Array
from maculamap.datasets.splits import patient_folds
from maculamap.estimate.adaptation import Adaptation, rise_parts_um
from maculamap.estimate.hatching import VISIBLE_RISE_UM
from maculamap.estimate.photo_features import WINDOWS
from maculamap.training.tuning.choosing import MIN_PATIENTS, is_clearly_lower, simplest_good
from maculamap.training.tuning.observations import Observation, reaches_beyond_centre, rows_of

TERM_COUNTS = (0, 1, 2, 3, 4, 6, 9, 14, 24)
FOLDS = 5
RIDGE = 0.01
"""The penalty on the weight of a term with unit spread."""
RANGE_PERCENTILES = (0.1, 99.9)
MOST_OWN_GAIN = 1.0
"""Blown up further, a faint trace of lesions in the network's own map could undo their rise."""
MIN_PATIENTS_WITH_LESIONS = 5
KEPT_RISE_GAINS, LEAST_RISE_GAINS, MOST_RISE_GAIN = (0.0, 0.0), (-1.0, -0.5), 2.0
"""Heavy lesions always keep half of their rise, whatever the dataset says."""
WORTH_LESS_RISE = 0.1
"""Lesions lose any of their rise only where that saves this share of the average eye's error."""


def fit_adaptation(
    seen: Sequence[Observation],
    before: Adaptation | None,
    report: Callable[[int, float], object] = lambda _terms, _error_um: None,
) -> Adaptation | None:
    """The adaptation `before`, with as many further terms as patients in other folds bear out.

    `report` is given each number of terms that is tried, with the error on those patients.
    """
    patients = [one.patient for one in seen]
    if len(set(patients)) < MIN_PATIENTS:
        return before
    design, folds = _Design(seen, before), patient_folds(patients, FOLDS, seed=0)
    grams, moments = design.normal_equations(folds)
    paths = [_path(grams.sum(0) - grams[k], moments.sum(0) - moments[k]) for k in range(FOLDS)]

    def best(least_gains: tuple[float, float]) -> tuple[int, Array]:
        """The place on the path to stop at, and each case's error there."""
        errors = []
        for place in range(len(TERM_COUNTS)):
            fitted = [design.adaptation(path[place], least_gains) for path in paths]
            held_out = zip(seen, folds, strict=True)
            errors.append(_errors_um([one.residual_um(fitted[k]) for one, k in held_out]))
            if least_gains == KEPT_RISE_GAINS:
                report(TERM_COUNTS[place], float(errors[-1].mean()))
        place = simplest_good(np.array(errors), patients)
        return place, errors[place]

    least_gains = KEPT_RISE_GAINS
    place, kept_um = best(least_gains)
    if design.has_lesions.any():
        blind_um = _errors_um([s.shortfall_um + rows_of(s.own_um + s.rise_um) for s in seen])
        free_place, free_um = best(LEAST_RISE_GAINS)
        is_worth_it = kept_um.mean() - free_um.mean() > WORTH_LESS_RISE * blind_um.mean()
        # Maps that the photos cannot predict, as when pairs are mixed up, show nothing of lesions.
        if is_worth_it and is_clearly_lower(free_um, (1 - WORTH_LESS_RISE) * blind_um, patients):
            least_gains, place = LEAST_RISE_GAINS, free_place
    return design.adaptation(_path(grams.sum(0), moments.sum(0))[place], least_gains)


def count_terms(adaptation: Adaptation | None) -> int:
    if adaptation is None:
        return 0
    weights = adaptation.feature_weights, adaptation.own_gains, adaptation.rise_gains
    return sum(int(np.count_nonzero(one)) for one in weights)


class _Design:
    """The terms: the model's own map and each feature under each window, and the rise's parts."""

    def __init__(self, seen: Sequence[Observation], before: Adaptation | None) -> None:
        self._seen, self._before = seen, before
        sample = np.stack([one.features[:, ::3, ::3] for one in seen], dtype=np.float32)
        ranges = np.percentile(sample, RANGE_PERCENTILES, axis=(0, 2, 3))
        if before:
            ranges = np.sort([*ranges, *before.feature_ranges], axis=0)[[0, -1]]
        self._ranges = ranges.astype(np.float32)
        # Central values say nothing of the rest of the map, so they may change only its middle.
        wider = {one.patient for one in seen if reaches_beyond_centre(one.shortfall_um)}
        self._windows = WINDOWS[: len(WINDOWS) if len(wider) >= MIN_PATIENTS else 1]
        self._mean: Array = np.asarray(sum(map(self._terms, seen), np.float32(0)) / len(seen))
        self.has_lesions = np.array(
            [self._patients_showing(part) >= MIN_PATIENTS_WITH_LESIONS for part in range(2)]
        )

    def normal_equations(self, folds: Array) -> tuple[Array, Array]:
        """Each fold's products of the terms with each other, and with the residuals."""
        residuals_um = _centred([one.residual_um(self._before) for one in self._seen])
        visits, size = Counter(one.patient for one in self._seen), len(self._mean)
        grams, moments = np.zeros((FOLDS, size, size)), np.zeros((FOLDS, size))
        for one, residual_um, fold in zip(self._seen, residuals_um, folds, strict=True):
            known = np.isfinite(residual_um)
            terms = rows_of(self._terms(one) - self._mean)[:, known]
            weight = 1 / (visits[one.patient] * max(known.sum(), 1))
            grams[fold] += weight * (terms @ terms.T)
            moments[fold] += weight * (terms @ residual_um[known])
        return grams, moments

    def adaptation(self, weights: Array, least_gains: tuple[float, float]) -> Adaptation | None:
        """The adaptation before, with these weights of the terms added."""
        if not weights.any():
            return self._before
        windowed = np.zeros((len(WINDOWS), 1 + self._ranges.shape[1]), np.float32)
        windowed[: len(self._windows)] = weights[:-2].reshape(len(self._windows), -1)
        windowed[:, 0] = windowed[:, 0].clip(-MOST_OWN_GAIN, MOST_OWN_GAIN)
        rise_gains = np.maximum(weights[-2:], least_gains) * self.has_lesions
        mean_um = np.einsum("t,tyx->yx", windowed[: len(self._windows)].ravel(), self._mean[:-2])
        parts = [windowed[:, 1:], -mean_um, windowed[:, 0], rise_gains]
        if old := self._before:
            olds = old.feature_weights, old.offset_right_um, old.own_gains, old.rise_gains
            parts = [np.add(*both) for both in zip(parts, olds, strict=True)]
        added = Adaptation(parts[0], self._ranges, *parts[1:])
        return replace(added, rise_gains=added.rise_gains.clip(LEAST_RISE_GAINS, MOST_RISE_GAIN))

    def _terms(self, one: Observation) -> Array:
        features = one.features.astype(np.float32).clip(*self._ranges[..., None, None])
        windowed = self._windows[:, None] * np.concatenate([one.own_um[None], features])
        return np.concatenate([*windowed, rise_parts_um(one.rise_um)], dtype=np.float32)

    def _patients_showing(self, part: int) -> int:
        """How many patients have this part of a rise, in a place that the OCT measured."""
        rises = ((one, rows_of(rise_parts_um(one.rise_um)[part])) for one in self._seen)
        return len(
            {
                one.patient
                for one, rise_um in rises
                if (rise_um[np.isfinite(one.shortfall_um)] >= VISIBLE_RISE_UM).any()
            }
        )


def _path(gram: Array, moments: Array) -> list[Array]:
    """Ridge weights for each of `TERM_COUNTS`. The next term is always the one that helps most."""
    spreads = np.sqrt(gram.diagonal()) + 1e-9
    gram = gram / np.outer(spreads, spreads) + RIDGE * np.eye(len(gram))
    moments = moments / spreads
    left_gram, left_moments, order = gram, moments, list[int]()
    for _ in range(TERM_COUNTS[-1]):
        gains = left_moments**2 / np.maximum(left_gram.diagonal(), RIDGE)
        gains[order] = -1
        order.append(term := int(gains.argmax()))
        overlap = left_gram[term] / left_gram[term, term]
        left_moments = left_moments - overlap * left_moments[term]
        left_gram = left_gram - np.outer(overlap, left_gram[term])
    path = np.zeros((len(TERM_COUNTS), len(gram)))
    for weights, count in zip(path, TERM_COUNTS, strict=True):
        terms = order[:count]
        weights[terms] = np.linalg.solve(gram[np.ix_(terms, terms)], moments[terms])
    return list(path / spreads)


def _centred(residuals_um: Sequence[Array]) -> Array:
    """Each row less its mean over the cases, which the device's offset takes care of."""
    stacked = np.stack(residuals_um)
    counts = np.maximum(np.isfinite(stacked).sum(axis=0), 1)
    return np.asarray(stacked - np.nansum(stacked, axis=0) / counts, np.float32)


def _errors_um(residuals_um: Sequence[Array]) -> Array:
    centred_um = _centred(residuals_um)
    return np.asarray(np.nanmean(np.abs(centred_um - np.nanmedian(centred_um)), axis=1))
