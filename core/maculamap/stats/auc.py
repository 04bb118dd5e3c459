"""The area under the ROC curve: how often a positive case outscores a negative one."""

import numpy as np

from maculamap.arrays import Array
from maculamap.stats.bootstrap import Patients, bootstrap_counts
from maculamap.stats.figures import ValueWithInterval


def binned_auc(positives: Array, negatives: Array) -> Array:
    """The AUC from counts in bins of rising score, along the last axis. A tie counts half."""
    below = np.cumsum(negatives, axis=-1) - negatives / 2
    area: Array = (positives * below).sum(-1) / (positives.sum(-1) * negatives.sum(-1))
    return area


def auc(scores: Array, labels: Array, patients: Patients) -> ValueWithInterval | None:
    """The AUC of scores against boolean labels. None unless both labels occur."""
    scores, labels = np.asarray(scores), np.asarray(labels, bool)
    # A bin on each score of the rarer class, and one between each two, keep every rank exact.
    edges = np.unique(min(scores[labels], scores[~labels], key=len))
    bins = np.searchsorted(edges, scores, "left") + np.searchsorted(edges, scores, "right")
    size = 2 * len(edges) + 1
    return bootstrap_counts(
        lambda sums: binned_auc(sums[:, size:], sums[:, :size]),
        bins + size * labels,
        2 * size,
        patients,
    )
