"""Read a date in every way that it could be meant. Choosing between them is left to the caller."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = ORDERS = "day-first", "month-first", "year-first"
MONTH_NAMES = (
    "january janvier januar janner enero gennaio janeiro januari",
    "february fevrier februar febrero febbraio fevereiro februari",
    "march mars marz mrz marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juin juni junio giugno junho",
    "july juillet juli julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october octobre oktober octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december decembre dezember diciembre dicembre dezembro",
)
"""In English, French, German, Spanish, Italian, Portuguese and Dutch, without accents."""
DAY_ZERO = date(1899, 12, 30)
"""The day from which Excel and Heidelberg's files count."""
TIME = re.compile(r"[t ,]+\d{1,2}[:h]\d\d.*$")
THREE_NUMBERS = re.compile(r"(\d{1,4})[\W年]+(\d\d?)[\W月]+(\d{1,4})[.日]?")
COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:t?\d{4}|t?\d{6})?")
SERIAL = re.compile(r"(\d{5})([.,]\d+)?")


@lru_cache(maxsize=4096)
def date_readings(cell: str | date, first_year: int = 1890) -> dict[str, date]:
    """The date that a cell holds in each of `ORDERS` that gives one from `first_year` on.

    2024-03-25 and "25 Mar 2024" are the same in every order, 25/03/2024 has one reading, and
    04/03/25 has three. A year of two digits is the last such year that has begun.
    """
    if isinstance(cell, date):
        return dict.fromkeys(ORDERS, cell) if cell.year >= first_year else {}
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", cell).casefold())
    readings = {}
    for order, (year, month, day) in _parts(TIME.sub("", text.lstrip("'"))).items():
        this_year = date.today().year
        full_year = this_year - (this_year - int(year)) % 100 if len(year) == 2 else int(year)
        with suppress(ValueError):
            if full_year >= first_year and len(day) <= 2:
                readings[order] = date(full_year, int(month), int(day))
    return readings


def _parts(text: str) -> dict[str, tuple[str, ...]]:
    """The year, the month and the day in each order."""
    if found := SERIAL.fullmatch(text):
        text = str(DAY_ZERO + timedelta(int(found[1])))
    if found := COMPACT.fullmatch(text) or THREE_NUMBERS.fullmatch(text):
        a, b, c = found.groups()
        if len(a) == 4:
            return dict.fromkeys(ORDERS, (a, b, c))
        return {DAY_FIRST: (c, b, a), MONTH_FIRST: (c, a, b), YEAR_FIRST: (a, b, c)}
    # A month is its whole name or the start of it, so "mardi" is not March.
    months = {
        str(month)
        for word in re.findall("[a-z]{3,}", text)
        for month, names in enumerate(MONTH_NAMES, start=1)
        if f" {word}" in f" {names}"
    }
    numbers = re.findall(r"\d{1,4}", text)
    if len(months) != 1 or len(numbers) != 2:
        return {}
    day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
    return dict.fromkeys(ORDERS, (year, months.pop(), day))
