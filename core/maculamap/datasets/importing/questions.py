"""What only the user can say about their files. Nothing that is ambiguous is guessed."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from maculamap.errors import DatasetError
from maculamap.tables.cells import Cell
from maculamap.tables.dates import ORDERS, date_readings

YES, NO, NONE = "yes", "no", "none"


@dataclass(frozen=True)
class FileQuestion:
    key: str
    """The KEY in `--answer KEY=VALUE`, such as `dates`."""
    text: str
    choices: Mapping[str, str]
    """Each possible answer, with the label that the user sees."""
    default: str | None = None
    """The answer that holds where there is nobody to ask. Without one, the import stops."""
    is_open: bool = False
    """Whether any other text is an answer too."""
    is_settled: bool = False
    """Whether the default holds without asking. An answer given in advance still replaces it."""
    preview: Sequence[Sequence[str]] = ()
    """A table to show with the question. Its first row holds the headings."""


Ask = Callable[[FileQuestion], str]


def ask_for_mm(ask: Ask, question: FileQuestion, limits_mm: tuple[float, float]) -> float:
    """A length, which may be typed with a decimal comma and with its unit."""
    answer, (low, high) = ask(question), limits_mm
    with suppress(ValueError):
        if low <= (mm := float(answer.casefold().removesuffix("mm").replace(",", "."))) <= high:
            return mm
    raise DatasetError(f"“{answer}” is not a length of {low:g} to {high:g} mm. {question.text}")


def spelled(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def date_question(key: str, where: str, text: str, readings: Mapping[str, date]) -> FileQuestion:
    choices = {order: spelled(day) for order, day in readings.items()}
    return FileQuestion(key, f"Which date is {text}, in {where}?", choices)


def read_dates(
    cells: Sequence[Cell], key: str, where: str, ask: Ask, first_year: int
) -> list[date | None]:
    """Each cell's date, or None where it holds none from `first_year` on.

    The order of day, month and year is the one that fits every cell, or else the user's answer to
    the question `key`. `where` names the column in that question.
    """
    readings = [date_readings(cell, first_year) for cell in cells]
    orders = [one for one in ORDERS if all(one in own for own in readings if own)] or ORDERS
    options = [{order: own[order] for order in orders if order in own} for own in readings]
    counts = [len(set(own.values())) for own in options]
    order = orders[0]
    if max(counts, default=0) > 1:
        doubtful = counts.index(max(counts))
        order = ask(date_question(key, where, str(cells[doubtful]), options[doubtful]))
    days = [
        next(iter(own.values())) if count == 1 else own.get(order)
        for own, count in zip(options, counts, strict=True)
    ]
    is_all_proven = max(counts, default=0) == 1 and len(orders) < len(ORDERS)
    swapped = _swapped_by_excel(cells, where, ask) if is_all_proven else {}
    return [swapped.get(index, day) for index, day in enumerate(days)]


def _swapped_by_excel(cells: Sequence[Cell], where: str, ask: Ask) -> dict[int, date]:
    """The true dates of the cells that Excel misread.

    Given dates in the other order than its own, it converts those up to the 12th, wrongly, and
    leaves the rest as text.
    """
    converted = {n: cell for n, cell in enumerate(cells) if isinstance(cell, date)}
    if any(day.day > 12 for day in converted.values()):
        return {}
    swapped = {n: date(day.year, day.day, day.month) for n, day in converted.items()}
    if (first := next((n for n in swapped if swapped[n] != converted[n]), None)) is None:
        return {}
    text = (
        f"In {where}, the dates after the 12th of a month are text and the others are not, so "
        "Excel may have swapped day and month. Did it?"
    )
    choices = {
        YES: f"Yes: {spelled(converted[first])} should be {spelled(swapped[first])}",
        NO: f"No: {spelled(converted[first])} is right",
    }
    return swapped if ask(FileQuestion("swapped", text, choices)) == YES else {}
