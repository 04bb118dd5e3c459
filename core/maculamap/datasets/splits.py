"""Split a dataset by patient, keeping together the pairs that share a label or their vessels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from maculamap.arrays import Array
from maculamap.datasets.listing import ListedPair
from maculamap.datasets.repeats import SURE, Repeat, joined
from maculamap.errors import DatasetError

MAX_JOINED_PATIENTS = 3
"""The most patients who can be one person registered anew, if they are over half of all."""
FELLOW_EYES = (
    "A person's two eyes cannot be matched so, and may fall on both sides of a split; "
    "a patient column in pairs.csv prevents that."
)


def patient_folds(
    patients: Sequence[str], folds: int, seed: int, strata: Sequence[str] | None = None
) -> Array:
    """The fold, from 0, of each case. Folds differ by at most one in their number of patients.

    With `strata`, each fold also gets its share of every stratum, by a patient's first case.
    """
    names, first_case, patient_of_case = np.unique(patients, True, True)
    if len(names) < folds:
        raise DatasetError(
            f"Splitting into {folds} folds needs at least {folds} patients, "
            f"and this dataset has {len(names)}."
        )
    places = np.random.default_rng(seed).permutation(len(names))
    if strata is not None:
        places = np.lexsort((places, np.asarray(strata)[first_case])).argsort()
    return places[patient_of_case] % folds


@dataclass(frozen=True)
class Groups:
    patients: list[str]
    eyes: list[str]
    """Each pair's eye, as `patients` holds each pair's patient."""
    across_labels: list[Repeat]
    """The links that joined two of the table's patients."""
    notes: list[str]


def group(
    pairs: Sequence[ListedPair], copies: Sequence[Repeat], visits: Sequence[Repeat]
) -> Groups:
    if any(pair.patient for pair in pairs):
        return _by_labels(pairs, copies, [link for link in visits if link.likeness >= SURE])
    roots = joined([pair.eye_id for pair in pairs], [*copies, *visits])
    eyes = [f"eye of {pairs[root].stem}" for root in roots]
    note = (
        f"No patients were given, so repeat photos were found from the vessels: {len(pairs)} "
        f"pairs are of {len(set(eyes))} eyes, and each eye counts as a patient. {FELLOW_EYES}"
    )
    return Groups(eyes, eyes, [], [note])


def _by_labels(
    pairs: Sequence[ListedPair], copies: Sequence[Repeat], visits: Sequence[Repeat]
) -> Groups:
    labels = [pair.patient or f"no patient: {pair.stem}" for pair in pairs]
    links, notes = [*copies, *visits], []
    sizes = Counter(root for root, _ in set(zip(joined(labels, links), labels, strict=True)))
    if max(sizes.values()) > max(MAX_JOINED_PATIENTS, len(set(labels)) / 2):
        links = list(copies)
        notes.append(
            "The photos of most patients look like one eye, so their vessels were not used "
            "to check the patient column."
        )
    across = [link for link in links if labels[link.first] != labels[link.second]]
    patients = [labels[root] for root in joined(labels, across)]
    if across:
        notes.append(
            f"The {len(set(labels))} patients of pairs.csv count as {len(set(patients))}, "
            "because one eye was found under several of them."
        )
    eyes = [pair.eye_id or label for pair, label in zip(pairs, labels, strict=True)]
    named = [link for link in across if pairs[link.first].patient and pairs[link.second].patient]
    return Groups(patients, [eyes[root] for root in joined(eyes, across)], named, notes)
