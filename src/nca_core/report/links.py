"""A link set on the page: one search for known links and candidates, and how far to trust them."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jinja2

from nca_core.report.outputs import Output
from nca_core.report.words import listed, plural

Lookup = Mapping[str, Any]
"""What `links.lookup.lookup_of` gives."""
TITLE = "What is known, and what is proposed?"
_UNMATCHED = {
    "lncrna": "lncRNA names were not matched to a gene. Most are array probes or clones.",
    "disease": "disease names were not matched to the ontology.",
}


def view(output: Output) -> tuple[str, Any]:
    """The first of the output's further files is the lookup, as JSON."""
    lookup = json.loads(Path(output.more[0]).read_text(encoding="utf-8"))
    text = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    template = jinja2.Template(text, autoescape=True, undefined=jinja2.StrictUndefined)
    return template.render(lookup=lookup, verdict=verdict(lookup), limits=_limits(lookup)), lookup


def verdict(lookup: Lookup) -> str:
    """The back-test in a sentence or two, or why there is none."""
    if not (cuts := lookup["back_test"]):
        why = "The links come without PubMed ids or dates"
        if lookup["dated"]:
            why = "There are too few early links, or the method needs features"
        return f"{why}, so this ranking was not tested on later papers."
    own, plain = (sum(cut[key] for cut in cuts) for key in ("confirmed", "by_popularity"))
    counts = [listed(str(cut[key]) for cut in cuts) for key in ("confirmed", "by_popularity")]
    return (
        f"In {plural(len(cuts), 'test')} on earlier papers alone, {counts[0]} of the best "
        f"{max(cut['pairs'] for cut in cuts)} pairs were reported later. "
        f"Offering the most-studied {lookup['sides'][1]['noun']}s found {counts[1]}."
    ) + " The ranking did no better than that." * (own <= plain)


def _limits(lookup: Lookup) -> Iterator[str]:
    row, column = (side["noun"] for side in lookup["sides"])
    if "percent" in lookup["best"]:
        yield (
            "Chance is about what gets published, not about what is true. It estimates that a "
            "paper will report the pair by the time the literature has doubled. "
            + (
                "It is corrected by the errors of this run's own earlier forecasts."
                if lookup["back_test"]
                else "Without a back-test, it assumes that missing links are like the known ones, "
                "and may be several times too high."
            )
        )
    yield f"Well-studied {row}s and {column}s rank high, because people keep studying them."
    if lookup["broader"]:
        yield f"A pair that follows from a known link to a narrower {column} is never a candidate."
    else:
        yield f"No broader {column}s were given, so a candidate may follow from a known link."
    for each in lookup["matches"]:
        yield f"{each['unmatched']:,} of {each['names']:,} {_UNMATCHED[each['kind']]}" + (
            " They keep their links, but a candidate may be known under such a name."
            * bool(each["unmatched"])
        )
