"""Answer an import's questions from `--answer`, or at the terminal."""

import sys
from collections.abc import Sequence

import click

from maculamap.datasets.importing.questions import FileQuestion
from maculamap.datasets.importing.records import Reason
from maculamap.files import printable

HINTS = {
    Reason.NO_PATIENT: "If the files' names say whose they are, give --pattern, such as "
    '--pattern "{id}_{date}_{eye}*".',
    Reason.UNKNOWN_PAGE: "Mark one page of each unknown device with `maculamap dataset mark PAGE`.",
}
"""What the command line can do about files that were left out."""


class Answers:
    """An `Ask`. With nobody to ask, it stops and names the option to give."""

    def __init__(self, given: Sequence[str]) -> None:
        if wrong := [text for text in given if "=" not in text]:
            raise click.UsageError(f"Give --answer as KEY=VALUE, not as {wrong[0]}.")
        self._given = dict(text.split("=", 1) for text in given)
        self.unused = set(self._given)

    def __call__(self, question: FileQuestion) -> str:
        self.unused.discard(question.key)
        given = self._given.get(question.key)
        if question.preview:
            click.echo(printable(f"{question.text}\n{_aligned(question.preview)}\n"))
        if given is not None:
            known = (c for c in question.choices if _plain(c) == _plain(given))
            if answer := next(known, given if question.is_open else None):
                return answer
            raise click.UsageError(f"{given} is no answer to: {_with_options(question)}")
        if not question.is_settled and sys.stdin and sys.stdin.isatty():
            return _prompt(question)
        if question.default is None:
            raise Unanswered(_with_options(question))
        if not (question.is_settled or question.preview):
            click.echo(f"{_with_options(question)}\nTaken as {question.default}.", err=True)
        return question.default


class Unanswered(click.ClickException):
    exit_code = 2


def _plain(text: str) -> str:
    """Text as it may be typed: in any case, and with u for µ."""
    return " ".join(text.casefold().replace("μ", "u").split())


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(f"  {'  '.join(map(str.ljust, row, widths))}".rstrip() for row in rows)


def _with_options(question: FileQuestion) -> str:
    lines = (
        f'  --answer "{question.key}={answer}"' + (f"  ({words})" if words != answer else "")
        for answer, words in question.choices.items()
    )
    own = [f'  --answer "{question.key}=..."  (Your own answer)'] if question.is_open else []
    return "\n".join([f"{question.text} Give one of:", *lines, *own])


def _prompt(question: FileQuestion) -> str:
    numbered = {str(number): answer for number, answer in enumerate(question.choices, start=1)}
    click.echo("Is that right?" if question.preview else question.text, err=True)
    for number, answer in numbered.items():
        click.echo(f"  {number}. {question.choices[answer]}", err=True)
    if question.is_open:
        typed: str = click.prompt("Its number, or type another answer", err=True)
    else:
        typed = click.prompt("Number", type=click.Choice(numbered), show_choices=False, err=True)
    return numbered.get(typed, typed)
