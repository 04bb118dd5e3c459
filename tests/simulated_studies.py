"""Made-up graders, who test a study's masking, and how often its intervals hold the truth.

A patient has one or two eyes that are alike, and graders see the same signal through their own
noise. The truth is the result of the same study with very many patients.
"""

from collections import defaultdict

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold, cross_val_score

from maculamap.studies.questions import (
    ALONE,
    CONTROL,
    PRESETS,
    WITH_ESTIMATE,
    Kind,
    Protocol,
    Question,
)
from maculamap.studies.ratings import Rating, Ratings
from maculamap.studies.records import CaseKey
from maculamap.studies.showings import load_showing
from maculamap.studies.statistics import analyse

POPULATION = 20_000
SCALE = PRESETS[Protocol.PAPER].questions[0]
YES_OR_NO = PRESETS[Protocol.THICKENING].questions[0]
CHOICE = Question(Kind.CHOICE, "Which?", ("a", "b", "c"))
SCENARIOS = {
    "even scale": (SCALE, (-1, 0, 1), 0.6),
    "lopsided scale": (SCALE, (-2.2, -1.4, -0.4), 0.35),
    "choice": (CHOICE, (-0.3, 1), 0.6),
    "thickening": (YES_OR_NO, (0.6,), 0.6),
}
"""Each one's question, the signals at which its answer steps up, and the graders' noise."""


def simulated(scenario, patients, rng):
    """In a thickening study, that many patients are thickened, and as many again are not."""
    question, steps, noise = SCENARIOS[scenario]
    is_thickening = question is YES_OR_NO
    people = patients * (1 + is_thickening)
    patient_of = np.repeat(range(people), rng.integers(1, 3, people))
    is_thickened = is_thickening & (patient_of % 2 == 1)
    eye = 0.8 * rng.normal(size=people)[patient_of] + 0.4 * rng.normal(size=len(patient_of))
    gain = 0.4 + 0.4 * rng.normal(size=people)[patient_of] + 0.3 * rng.normal(size=len(patient_of))
    signal = 1.8 * is_thickened - 0.4 * is_thickening + np.stack([eye, eye + gain])
    scores = np.digitize(signal + noise * rng.normal(size=(2, 2, *signal.shape)), steps)
    arms = ALONE, WITH_ESTIMATE
    rows = [
        Rating("AB"[grader], str(case), arms[arm], showing + 1, True, int(score))
        for (grader, showing, arm, case), score in np.ndenumerate(scores)
        if not showing or (grader, arm) == (0, 0)
    ]
    cases = {
        str(case): CaseKey("", str(patient), is_thickened=bool(is_thickened[case]))
        for case, patient in enumerate(patient_of)
    }
    protocol = Protocol.THICKENING if is_thickening else None
    return analyse(Ratings("", protocol, (question,), rows, arms, cases))


def figures_of(results):
    """One figure of each kind that a report gives with an interval."""
    pooled, own = results.pooled[WITH_ESTIMATE], results.graders["A"].arms[WITH_ESTIMATE]
    found = {"share of the top answer": pooled.shares[-1], "share of the lowest": pooled.shares[0]}
    for name, (one,) in (("between", results.agreement), ("within", results.repeatability)):
        found[f"same answer {name} graders"] = one.raw
        found[f"kappa {name} graders"] = one.weighted_kappa
    if results.differences:
        for name, one in (("all graders", pooled), ("one grader", own)):
            found[f"mean of {name}"] = one.mean
        for name, one in zip(("all graders", "one grader"), results.differences, strict=False):
            found[f"difference for {name}"] = one.mean_difference
    if accuracy := results.accuracy:
        for whose, one in (("all graders", accuracy.overall), ("one", accuracy.graders["A"])):
            for name in ("sensitivity", "specificity"):
                found[f"{name} of {whose}"] = getattr(one, name).with_estimate
                found[f"gain in {name} of {whose}"] = getattr(one, name).difference
    return found


def coverage(scenario, patients, studies, truth):
    """By figure, the share of the studies with an interval in which it held the truth."""
    rng, held = np.random.default_rng(patients), defaultdict(list)
    for _ in range(studies):
        for name, figure in figures_of(simulated(scenario, patients, rng)).items():
            if not np.isnan(figure.low):
                held[name].append(figure.low <= truth[name].value <= figure.high)
    return {name: float(np.mean(own)) for name, own in held.items()}


def truth_of(scenario, patients=POPULATION):
    return figures_of(simulated(scenario, patients, np.random.default_rng(0)))


def told_apart(study, control_um=None):
    """How often a random forest names the arm of a masked map whose estimate it never saw.

    `control_um` stands in for every control, to show that the forest can see a bad one.
    """
    items = {slot: study.pack.items[item] for item, slot in study.key.items.items()}
    keys, is_control = study.key.cases, [arm == CONTROL for _, arm in items]
    sources = [keys[c].control_file if arm == CONTROL else keys[c].file for c, arm in items]
    table = []
    for item, is_one in zip(items.values(), is_control, strict=True):
        map_um = load_showing(study.pack, item).maps_um["map_um"]
        map_um = control_um if is_one and control_um is not None else map_um
        slopes = (np.nanmean(abs(np.diff(map_um, axis=axis))) for axis in (0, 1))
        asymmetry = (np.nanmean(abs(map_um - np.flip(map_um, axis))) for axis in (0, 1))
        levels = np.nanpercentile(map_um, (0, 25, 50, 75, 100))
        table.append([*slopes, *asymmetry, *levels, np.nanstd(map_um), np.isnan(map_um).mean()])
    forest = RandomForestClassifier(20, random_state=0)
    return cross_val_score(forest, table, is_control, groups=sources, cv=GroupKFold(4)).mean()
