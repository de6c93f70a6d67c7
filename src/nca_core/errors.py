"""The error for bad input, and the phrases that its messages share."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and, where it can, the fix."""


class Unavailable(InputError):
    """Neither the cache, nor the mirror, nor an address gave a file."""


def examples(names: Iterable[object], limit: int = 5) -> str:
    """List the first few names, and count the rest."""
    every = [str(name) for name in names]
    rest = f" and {len(every) - limit} more" if len(every) > limit else ""
    return ", ".join(every[:limit]) + rest


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """The error for a name outside a fixed set, with the nearest valid one."""
    choices = {choice.casefold(): choice for choice in valid}
    nearest = get_close_matches(str(name).casefold(), choices, n=1, cutoff=0.4)
    hint = f" Did you mean {choices[nearest[0]]!r}?" if nearest else ""
    listed = examples(choices.values(), 20) or "none"
    return InputError(f"Unknown {kind} {name!r}.{hint} Valid: {listed}.")


def require_number(name: str, value: Any, least: float, whole: bool = False) -> None:
    numeric = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (numeric and least <= value < math.inf):
        number = "a whole number" if whole else "a number"
        raise InputError(f"{name} must be {number} of at least {least}, not {value!r}.")


@contextmanager
def naming(*inputs: object) -> Iterator[None]:
    """Begin the message of any InputError with the inputs that it concerns."""
    try:
        yield
    except InputError as error:
        if inputs:
            error.args = (f"{' with '.join(map(str, inputs))}: {error}",)
        raise


def describe(error: InputError | OSError) -> str:
    """The message for a user, with the path that could not be read or written."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)
