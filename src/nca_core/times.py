"""Times as people write them, in hours."""

import math
import re

from nca_core.errors import InputError

_SPELLINGS = {
    1 / 3600: "s sec secs second seconds",
    1 / 60: "min mins minute minutes",
    1.0: "h hr hrs hour hours hpi hpf",
    24.0: "d day days dpi dpf",
    168.0: "w wk wks week weeks",
    730.5: "mo month months",
    8766.0: "y yr yrs year years",
}
HOURS_IN = {word: hours for hours, words in _SPELLINGS.items() for word in words.split()}
_SIZES = HOURS_IN | {"m": 1 / 60}

_UNIT = rf"(?:{'|'.join(_SIZES)})(?![a-z])"
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
_AMOUNT = re.compile(rf"({_NUMBER})[\s_-]*({_UNIT})\.?")
_AMOUNTS = rf"{_AMOUNT.pattern}(?:[\s_]*{_AMOUNT.pattern})*"
_MINUTES_OR_MONTHS = re.compile(r"([-+\d.,]+)[\s_-]*m\.?", re.IGNORECASE)
_UNIT_FIRST = re.compile(rf"(day|week|month|hour|d)[\s_-]*({_NUMBER})")
# Not the tail of another number: "1,5h" and "1_5h" could be 1.5 h, so they are not 5 h.
_IN_TEXT = re.compile(
    rf"(?<![\d.])(?<!\d,)(?!(?<=[\W_]\d_)[27]?5\D)(?=\d){_AMOUNTS}"
    rf"|(?<![a-z])(?:day|week)[\s_-]*{_NUMBER}",
    re.IGNORECASE,
)


def header_unit(header: str) -> str | None:
    """The unit in a column name such as 'time_h', 'Time (min)' or 'days'."""
    words = re.findall(r"[a-z]+", header.casefold())
    return next((word for word in words[::-1] if word in HOURS_IN), None)


def is_time_header(header: str) -> bool:
    """Whether a name says just time: time point, time_h, Time (min) or day; not T or OS time."""
    name, units = re.sub(r"[\W_]", "", header.casefold()), "|".join(HOURS_IN)
    pattern = rf"time(?:point)?s?(?:in)?(?:{units})?|hours?|hrs?|minutes?|days?|weeks?|[hd]p[if]"
    return bool(re.fullmatch(pattern, name))


def to_hours(text: str, unit: str | None = None) -> float | None:
    """Read a whole text as a time, to the second. None if it is no time.

    A bare number is in `unit`. Without a unit, the only bare number that is a time is zero. 18m is
    one only if `unit` is minutes or months.
    """
    text = re.sub(r"^(time|t)[\s_=:]*", "", text.strip().casefold().replace("\u2212", "-"))
    if match := _MINUTES_OR_MONTHS.fullmatch(text):
        text, unit = match[1], unit if HOURS_IN.get(unit or "") in (1 / 60, 730.5) else None
    text = re.sub(r"(?<=\d)\s(?=\d{3}(?!\d))", "", text).replace(",", ".")
    sign = -1 if text.startswith("-") else 1
    text = text.removeprefix("-").removeprefix("+")
    if re.fullmatch(_NUMBER, text) and (unit or float(text) == 0):
        hours = float(text) * HOURS_IN[unit or "h"]
    elif re.fullmatch(_AMOUNTS, text):
        hours = sum(float(number) * _SIZES[word] for number, word in _AMOUNT.findall(text))
    elif match := _UNIT_FIRST.fullmatch(text):
        hours = float(match[2]) * HOURS_IN[match[1]]
    elif match := re.fullmatch(r"(\d+):([0-5]\d):([0-5]\d)", text):
        hours = int(match[1]) + int(match[2]) / 60 + int(match[3]) / 3600
    else:
        return None
    return round(sign * hours * 3600) / 3600 if math.isfinite(hours * 3600) else None


def times_in(text: str, unit: str | None = None) -> set[float]:
    """Every time, with its unit, that a title or a description mentions."""
    found = (to_hours(match[0], unit) for match in _IN_TEXT.finditer(text))
    return {hours for hours in found if hours is not None}


def without_times(text: str) -> str:
    return _IN_TEXT.sub("", text)


def column_hours(cells: list[str], unit: str | None) -> list[float]:
    """A column of times. Empty cells are NaN; bare numbers are in `unit`, or else in hours."""
    refuse_thousands(cells, ".,", "the time")
    if any(re.fullmatch(r"(?i)[\d.,]+ ?(h|hrs?|hours?|s|min)", cell) for cell in cells):
        cells = [_MINUTES_OR_MONTHS.sub(r"\1min", c) if c[-1:] == "m" else c for c in cells]
    hours = {cell: to_hours(cell, unit or "h") for cell in cells if cell}
    if unreadable := [cell for cell, value in hours.items() if value is None]:
        raise InputError(
            f"{unreadable[0]!r} is not a time. Write times as in 30 min, 0.5 h, 2 d or 3 months, "
            "or give `time_unit` for an m. If the column holds no times, set `time: none`."
        )
    bare = [cell for cell in hours if to_hours(cell, unit) is None]
    if bare and any(to_hours(cell) for cell in hours):
        raise InputError(f"The time {bare[0]!r} has no unit, but other times have one. Add it.")
    known = {cell: value for cell, value in hours.items() if value is not None}
    return [known.get(cell, math.nan) for cell in cells]


def refuse_thousands(cells: list[str], marks: str, where: str) -> None:
    """1,440 and 1.440 are decimals only if another cell shows that their mark is a decimal one."""
    for mark in marks:
        marked = [cell for cell in cells if mark in cell and re.search(rf"\d[{mark}]\d", cell)]
        grouped = rf"(?<!\d)[1-9]\d{{0,2}}[{mark}]\d{{3}}(?!\d)"
        if marked and all(re.search(grouped, cell) for cell in marked):
            raise InputError(
                f"In {where}, the {mark!r} of {marked[0]!r} could mark thousands or decimals. "
                "Remove it, or add a decimal place."
            )


def time_label(hours: float) -> str:
    """A short name that `to_hours` reads back: 10min, 0.5h, 72h, 3mo."""
    seconds = round(hours * 3600)
    if hours and hours % HOURS_IN["mo"] == 0:
        return f"{hours / HOURS_IN['mo']:.10g}mo"
    if seconds % 900 == 0:
        return f"{seconds / 3600:.10g}h"
    return f"{seconds // 60}min" if seconds % 60 == 0 else f"{seconds}s"
