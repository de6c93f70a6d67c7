"""The files that a run's results come from."""

from collections.abc import Collection, Iterable
from typing import Any


def origins(targets: Iterable[str], rules: Collection[Any], results: str) -> list[str]:
    """The user's files and the downloads behind `targets`, traced through Snakemake's rules.

    They are the files that no rule makes, and those that one makes outside the folder `results`.
    """
    seen, found, pending = set(), [], set(targets)
    while pending:
        path = pending.pop()
        seen.add(path)
        rule = next((rule for rule in rules if rule.is_producer(path)), None)
        if rule is None or not path.startswith(f"{results}/"):
            found.append(path)
        if rule is not None:
            inputs, *_ = rule.expand_input(rule.get_wildcards(path))
            pending |= set(map(str, inputs)) - seen
    return sorted(found)
