"""The papers' claims: one row for each, with its verdict on each dataset."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from nca_core.report.words import listed, plural

_AS_A_CONTROL = {"reproduced": "passed", "not reproduced": "failed"}
Lines = list[dict[str, str]]
"""Those of claims.tsv for one claim: one for each dataset."""


@dataclass(frozen=True)
class Paper:
    name: str
    caveats: list[str]
    claims: list[Lines]
    controls: list[Lines]
    """Checks of our own, which the paper does not make."""

    @property
    def tally(self) -> str:
        """A claim counts once, on however many datasets it was tested."""
        counts = Counter(map(_outcome, self.claims))
        parts = listed(f"{counts[words]} {words}" for words in _OUTCOMES.values() if counts[words])
        return f"Of {plural(len(self.claims), 'claim')}: {parts}."


_OUTCOMES = {
    (True, False): "reproduced on every dataset tried",
    (True, True): "on some datasets only",
    (False, True): "not reproduced",
    (False, False): "not run",
}


def _outcome(lines: Lines) -> str:
    verdicts = {line["verdict"] for line in lines}
    return _OUTCOMES["reproduced" in verdicts, "not reproduced" in verdicts]


def papers(rows: Iterable[Mapping[str, str]]) -> list[Paper]:
    """From the rows of claims.tsv."""
    found: dict[str, dict[tuple[str, str], Lines]] = {}
    for line in map(dict, rows):
        line["holds"] = {"reproduced": "ok", "not reproduced": "failed"}.get(line["verdict"], "")
        if line["kind"] == "control":
            line["verdict"] = _AS_A_CONTROL.get(line["verdict"], line["verdict"])
        found.setdefault(line["paper"], {}).setdefault((line["kind"], line["claim"]), []).append(
            line
        )
    return [
        Paper(
            name,
            list(
                dict.fromkeys(x["caveat"] for lines in own.values() for x in lines if x["caveat"])
            ),
            [lines for (kind, _), lines in own.items() if kind != "control"],
            [lines for (kind, _), lines in own.items() if kind == "control"],
        )
        for name, own in found.items()
    ]
