"""One page that needs no other file, no script and no network."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import yaml

from nca_core.pipeline.outputs import Output, ReportSection
from nca_core.report.entries import picture, table

SECTIONS: dict[ReportSection, tuple[str, str]] = {
    "results": ("Results", "What the run found."),
    "quality": ("Quality checks", "How far the data, the prior and the fits can be trusted."),
    "discarded": ("What was discarded", "The rows, edges and regulators left out, and why."),
    "studies": ("Studies", "Tests of the methods themselves."),
    "claims": ("Claims", "What the papers say, beside what this run measured."),
}


def render_report(outputs: Iterable[Output], provenance: str, folder: Path) -> str:
    """The HTML of a page to be saved in `folder`. `provenance` is the run's record, as JSON."""
    groups: dict[str, dict[str, list[dict[str, Any]]]] = {section: {} for section in SECTIONS}
    for output in outputs:
        groups[output.section].setdefault(output.group, []).append(_entry(output, folder))
    record = json.loads(provenance)
    settings = record["settings"]
    template = jinja2.Template(
        Path(__file__).with_suffix(".html").read_text(encoding="utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return template.render(
        sections=[(key, *words, groups[key]) for key, words in SECTIONS.items() if groups[key]],
        record=record,
        settings=settings,
        simulated=[name for name, entry in settings["datasets"].items() if entry["simulate"]],
        config=yaml.safe_dump(settings, sort_keys=False, allow_unicode=True),
    )


def _entry(output: Output, folder: Path) -> dict[str, Any]:
    path = Path(output.path)
    is_figure = path.suffix == ".png"
    files = [path.with_suffix(kind) for kind in (".png", ".pdf", ".tsv")] if is_figure else [path]
    return {
        "title": output.title,
        "caption": output.caption,
        "files": [file.relative_to(folder) for file in files if file.exists()],
        "picture": picture(path) if is_figure else None,
        "table": None if is_figure else table(path),
    }
