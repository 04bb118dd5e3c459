"""The manual's examples, as a reader would type them."""

import re
import shlex
from pathlib import Path

import click
import numpy as np
import pytest

from maculamap.studies.adjudication import adjudication_in
from maculamap.studies.pack import open_pack
from maculamap.studies.questions import read_wording
from maculamap.studies.study import open_study
from maculamap_app.cli import main
from oct_files import write_fda
from support import make_pairs, pdf_pages, save

ROOT = Path(__file__).parents[3]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    lines = "".join(examples(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("maculamap ")]


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p, "python")], ids=lambda p: p.name)
def test_a_pages_python_runs_in_order_and_stays_with_its_eye(
    page, rgb, estimate, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "photo.jpg", rgb)
    save(tmp_path / "phone.jpg", np.rot90(rgb, 2))
    save(tmp_path / "crop.png", estimate.macula.patch_at(384).rgb)
    save(tmp_path / "photos/other-eye.jpg", rgb[:, ::-1])
    write_fda(tmp_path / "scan.fda")
    make_pairs(tmp_path / "DATASET", patients=1)
    names = {}
    for example in examples(page, "python"):
        exec(example, names)
    if page.name == "python.md":
        assert names["estimate"].file_name == "photo.jpg"
        assert "other-eye" not in " ".join(pdf_pages((tmp_path / "eye.pdf").read_bytes()))


def test_every_command_and_option_in_the_manual_exists():
    unknown, typed = [], [words for page in PAGES for words in commands(page)]
    for words in typed:
        command, context = main, click.Context(main)
        while (
            isinstance(command, click.Group) and words and words[0] not in ("--help", "--version")
        ):
            # Without a command's name, the words are the viewer's.
            name = words[0] if words[0] in command.list_commands(context) else "view"
            command, words = command.get_command(context, name), words[name == words[0] :]
        known = {o for one in command.get_params(context) for o in one.opts + one.secondary_opts}
        unknown += sorted(set(re.findall(r"(?<![\w-])--[a-z][\w-]*", " ".join(words))) - known)
    assert (len(typed) > 20, unknown) == (True, [])


def test_a_study_runs_as_its_page_describes(run, tmp_path, monkeypatch):
    page = ROOT / "docs/grading.md"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "questions.toml").write_text(examples(page, "toml")[0])
    assert len(read_wording(tmp_path / "questions.toml").questions) == 3
    make_pairs(tmp_path / "DATASET", patients=3)
    for words in commands(page):
        if words[1] == "grade":
            study = open_study(tmp_path / "STUDY")
            for score, grader in enumerate(study.pack.brief.graders):
                for item, slot in study.key.items.items():
                    if slot == ("case-0001", study.key.arms[0]):
                        study.pack.answers(grader).record(item, score)
        elif words[1] == "adjudicate":
            adjudication_in(open_pack(tmp_path / "DISPUTES")).record(2)
        else:
            outcome = run(*("3" if word == "50" else word for word in words))
            assert outcome.exit_code == 0, outcome.output
    assert "1 of 1 disagreement adjudicated" in " ".join(pdf_pages(Path("REPORT.pdf").read_bytes()))
