"""Times as people write them, in hours."""

import math
import re

from nca_core.errors import InputError

_SPELLINGS = {
    1 / 3600: "s sec secs second seconds",
    1 / 60: "m min mins minute minutes",
    1.0: "h hr hrs hour hours hpi hpf",
    24.0: "d day days dpi dpf",
    168.0: "w wk wks week weeks",
}
HOURS_IN = {word: hours for hours, words in _SPELLINGS.items() for word in words.split()}
_TIME_WORDS = {"t", "time", "times", "timepoint", "timepoints"}

_UNIT = rf"(?:{'|'.join(HOURS_IN)})(?![a-z])"
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
_AMOUNT = re.compile(rf"({_NUMBER})[\s_-]*({_UNIT})\.?")
_AMOUNTS = rf"{_AMOUNT.pattern}(?:[\s_]*{_AMOUNT.pattern})*"
_UNIT_FIRST = re.compile(rf"(day|week|hour|d)[\s_-]*({_NUMBER})")
# Not the tail of another number: "1,5h" and "1_5h" could be 1.5 h, so they are not 5 h.
_IN_TEXT = re.compile(
    rf"(?<![\d.])(?<!\d,)(?!(?<=[\W_]\d_)[27]?5\D)(?=\d){_AMOUNTS}"
    rf"|(?<![a-z])(?:day|week)[\s_-]*{_NUMBER}",
    re.IGNORECASE,
)


def header_unit(header: str) -> str | None:
    """The unit in a column name such as 'time_h', 'Time (min)' or 'days'."""
    units = [word for word in re.findall(r"[a-z]+", header.casefold()) if word in HOURS_IN]
    return units[-1] if units else None


def is_time_header(header: str) -> bool:
    words = set(re.findall(r"[a-z]+", header.casefold()))
    return bool(words & _TIME_WORDS or (words and words <= HOURS_IN.keys()))


def to_hours(text: str, unit: str | None = None) -> float | None:
    """Read a whole text as a time, to the second. None if it is no time.

    A bare number is in `unit`. Without a unit, the only bare number that is a time is zero.
    """
    text = re.sub(r"^(time|t)[\s_=:]*", "", text.strip().casefold().replace("\u2212", "-"))
    text = re.sub(r"(?<=\d)\s(?=\d{3}(?!\d))", "", text).replace(",", ".")
    sign = -1 if text.startswith("-") else 1
    text = text.removeprefix("-").removeprefix("+")
    if re.fullmatch(_NUMBER, text) and (unit or float(text) == 0):
        hours = float(text) * HOURS_IN[unit or "h"]
    elif re.fullmatch(_AMOUNTS, text):
        hours = sum(float(number) * HOURS_IN[word] for number, word in _AMOUNT.findall(text))
    elif match := _UNIT_FIRST.fullmatch(text):
        hours = float(match[2]) * HOURS_IN[match[1]]
    elif match := re.fullmatch(r"(\d+):([0-5]\d):([0-5]\d)", text):
        hours = int(match[1]) + int(match[2]) / 60 + int(match[3]) / 3600
    else:
        return None
    return round(sign * hours * 3600) / 3600 if math.isfinite(hours * 3600) else None


def times_in(text: str) -> set[float]:
    """Every time, with its unit, that a title or a description mentions."""
    found = (to_hours(match[0]) for match in _IN_TEXT.finditer(text))
    return {hours for hours in found if hours is not None}


def without_times(text: str) -> str:
    return _IN_TEXT.sub("", text)


def column_hours(cells: list[str], unit: str | None) -> list[float]:
    """A column of times. Empty cells are NaN; bare numbers are in `unit`, or else in hours."""
    _refuse_thousands(cells)
    hours = {cell: to_hours(cell, unit or "h") for cell in cells if cell}
    if unreadable := [cell for cell, value in hours.items() if value is None]:
        raise InputError(
            f"{unreadable[0]!r} is not a time. Write times as in 30 min, 0.5 h or 2 d."
        )
    bare = [cell for cell in hours if to_hours(cell, unit) is None]
    if bare and any(to_hours(cell) for cell in hours):
        raise InputError(f"The time {bare[0]!r} has no unit, but other times have one. Add it.")
    known = {cell: value for cell, value in hours.items() if value is not None}
    return [known.get(cell, math.nan) for cell in cells]


def _refuse_thousands(cells: list[str]) -> None:
    """1,440 and 1.440 are decimals only if another cell shows that their mark is a decimal one."""
    for mark in ".,":
        marked = [cell for cell in cells if re.search(rf"\d[{mark}]\d", cell)]
        grouped = rf"(?<!\d)[1-9]\d{{0,2}}[{mark}]\d{{3}}(?!\d)"
        if marked and all(re.search(grouped, cell) for cell in marked):
            raise InputError(
                f"In the time {marked[0]!r}, {mark!r} could mark thousands or decimals. Remove it, "
                "or add a decimal place."
            )


def time_label(hours: float) -> str:
    """A short name that `to_hours` reads back: 10min, 0.5h, 72h."""
    seconds = round(hours * 3600)
    if seconds % 900 == 0:
        return f"{seconds / 3600:.10g}h"
    return f"{seconds // 60}min" if seconds % 60 == 0 else f"{seconds}s"
