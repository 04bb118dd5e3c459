"""Grading, and a very large study whose scores are random and mean nothing."""

import statistics
from dataclasses import replace
from datetime import UTC, datetime

import msgspec
import numpy as np
from PySide6.QtWidgets import QApplication
from timing import Figure, maculamap, running, timed_ms

from driving import pause, wait_until
from maculamap.bundles.bundle import Bundle
from maculamap.estimate.model import load_model
from maculamap.studies.creation import create_study
from maculamap.studies.pack import KEY_FILE
from maculamap.studies.questions import Protocol
from maculamap.studies.records import Answer, CaseKey, write_record
from maculamap.studies.sitting import grader_sitting
from maculamap.studies.study import open_study
from maculamap_app.grading import answer_bar
from maculamap_app.grading.coordinator_window import CoordinatorWindow
from maculamap_app.grading.grading_window import GradingWindow
from maculamap_app.ui.application import start_application
from maculamap_app.ui.opengl import OpenGLSupport
from support import study_design

CASES, GRADERS = 5000, tuple(f"Grader {number}" for number in range(10))


def inflate(study):
    """Many cases that share one picture, all answered."""
    rng, model = np.random.default_rng(0), next(iter(study.pack.items.values()))
    slots = {f"{case}-{arm}": (str(case), arm) for case in range(CASES) for arm in study.key.arms}
    cases = {str(case): CaseKey("", str(case)) for case in range(CASES)}
    write_record(
        study.folder / KEY_FILE, msgspec.structs.replace(study.key, cases=cases, items=slots)
    )
    write_record(
        study.pack.folder / "items.json", [msgspec.structs.replace(model, id=i) for i in slots]
    )
    for grader, name in study.pack.brief.graders.items():
        study.pack.enrol(grader, list(slots))
        answers = [Answer(i, int(rng.integers(4)), "", 1, datetime.now(UTC)) for i in slots]
        folder = study.pack.folder / "answers" / name
        for sitting in folder.iterdir():
            sitting.unlink()
        (folder / "all.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(answers))


def first_graders_window(folder, opengl):
    pack = open_study(folder).pack
    window = GradingWindow(grader_sitting(pack, next(iter(pack.brief.graders))), opengl)
    window.show()
    return window


def next_case_ms(folder, opengl):
    window = first_graders_window(folder, opengl)
    window.move_by(1)

    def score():
        window.answer("1")
        window.repaint()
        QApplication.processEvents()

    steps = min(len(window.sitting.items) - 1, 12)
    times = [(pause(answer_bar.LEAST_LOOK_S + 0.1), timed_ms(score))[1] for _ in range(steps)]
    assert window.sitting.answered == steps
    window.close()
    return statistics.median(times)


def measure(inputs):
    opengl = OpenGLSupport(start_application())
    opengl.start()
    wait_until(lambda: opengl.is_available)
    design = study_design(Protocol.MASKED, cases=50, graders=GRADERS)
    pairs, folder = inputs.data / "pairs", inputs.new_folder()
    created_ms = timed_ms(lambda: create_study(pairs, folder, [load_model()], design))
    yield Figure("Creating 50 masked cases", created_ms)
    yield Figure("From a key to the next case, with both 3D views", next_case_ms(folder, opengl))
    whole, photos = inputs.new_folder(), inputs.data / "full-size"
    # The bundled model learned from some of these photos, and would leave them out.
    model = load_model()
    manifest = msgspec.structs.replace(model.manifest, unlabelled_fingerprints=())
    forgetful = replace(model, bundle=Bundle(model.bundle.folder, manifest))
    made_ms = timed_ms(lambda: create_study(photos, whole, [forgetful], study_design(cases=7)))
    yield Figure("Creating 7 cases from 12-megapixel photos", made_ms)
    yield Figure("From a key to the next of those", next_case_ms(whole, opengl))
    inflate(open_study(folder))

    def follow():
        coordinator = CoordinatorWindow(open_study(folder), opengl)
        coordinator.show()
        wait_until(coordinator.report.toPlainText)
        coordinator.close()

    def open_grading():
        first_graders_window(folder, opengl).close()

    report = maculamap("study", "report", folder, "--pdf", inputs.new_folder() / "a.pdf")
    for work, job in (
        ("grading opens", open_grading),
        ("results in the window", follow),
        ("`study report --pdf`", running(report)),
    ):
        yield Figure(f"{CASES:,} cases, {len(GRADERS)} graders: {work}", timed_ms(job))
