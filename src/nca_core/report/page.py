"""One page that needs no other file and no network, and a summary of it in plain text."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2
import yaml

from nca_core.plots.findings import is_simulated, marked
from nca_core.report.entries import entry, library_file, packed
from nca_core.report.fits import fit_part
from nca_core.report.methods import methods_paragraph, preparation, used_sources
from nca_core.report.outputs import FitFiles, Output, ReportSection
from nca_core.report.sentences import plural, summary
from nca_core.report.verdicts import read_rows, read_verdicts

SECTIONS: dict[ReportSection, tuple[str, str]] = {
    "results": ("More results", ""),
    "claims": ("Claims", "What the papers say, beside what this run measured."),
    "quality": ("Quality", "How far the data, the prior and the fits can be trusted."),
    "discarded": ("What was left out", "The rows, edges and regulators left out, and why."),
    "studies": ("Studies", "Tests of the methods themselves."),
}
SCRIPTS = ("tables.js", "charts.js", "page.js")
_HERE = Path(__file__).parent


def render_report(
    folder: Path,
    provenance: str,
    catalogue: Iterable[Mapping[str, str]],
    *,
    fits: Sequence[FitFiles] = (),
    outputs: Iterable[Output] = (),
    warnings: Mapping[Path, list[str]] = {},
) -> tuple[str, str]:
    """The HTML of a page to be saved in `folder`, and its summary.

    `provenance` is the run's record, as JSON, and `catalogue` the rows of sources.tsv.
    `warnings` has those of each job, by its log.
    """
    record = json.loads(provenance)
    settings = record["settings"]
    datasets = list(settings["datasets"])
    simulated = [name for name in datasets if is_simulated(folder / name / "checks.tsv")]
    fits = [replace(fit, title=marked(fit.title, fit.dataset in simulated)) for fit in fits]
    verdicts = read_verdicts(folder, datasets, fits, warnings)
    parts: list[dict[str, Any]] = [
        fit_part(fit, settings["highlight"], len(fits), folder)
        | {"warnings": verdicts.warnings_of(fit)}
        for fit in fits
    ]
    groups: dict[str, dict[str, list[dict[str, Any]]]] = {section: {} for section in SECTIONS}
    has_charts = bool(fits)
    for output in outputs:
        group = marked(output.group, Path(output.path).relative_to(folder).parts[0] in simulated)
        groups[output.section].setdefault(group, []).append(shown := entry(output, folder))
        has_charts |= shown["kind"] == "pca"
    checked = [check["check"] for name in datasets for check in verdicts.checks[name]]
    sources = used_sources(record, catalogue, checked)
    prepared = [
        preparation(name, read_rows(folder / name / "steps.tsv"), verdicts.checks[name])
        for name in dict.fromkeys(fit.dataset for fit in fits)
    ]
    page = _template().render(
        settings=settings,
        record=record,
        simulated=simulated,
        fits=parts,
        checks={name: rows for name, rows in verdicts.checks.items() if rows},
        others=verdicts.others,
        n_warnings=verdicts.n_warnings,
        sections=[(key, *words, groups[key]) for key, words in SECTIONS.items() if groups[key]],
        methods=methods_paragraph(record, sources, prepared, any(p["is_tested"] for p in parts)),
        sources=sources,
        config=yaml.safe_dump(settings, sort_keys=False, allow_unicode=True),
        **_assets(has_charts),
    )
    readings = {part["title"]: part["readings"] for part in parts}
    return page, summary(readings, sum(p["n_comparisons"] for p in parts), verdicts.n_warnings)


def _template() -> jinja2.Template:
    template = jinja2.Template(
        (_HERE / "page.html").read_text(encoding="utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template.globals["plural"] = plural
    return template


def _assets(with_charts: bool) -> dict[str, Any]:
    """The page's own script and style, and its libraries. A browser runs no other script."""
    script = "".join((_HERE / name).read_text(encoding="utf-8") for name in SCRIPTS)
    libraries = [_datatables()]
    if with_charts:
        libraries.append(library_file("plotly", "package_data/plotly.min.js"))
    style = library_file("itables", "html/dt_bundle.css") + (_HERE / "page.css").read_bytes()
    digests = [hashlib.sha256(code).digest() for code in (script.encode(), *libraries)]
    return {
        "script": script,
        "hashes": [base64.b64encode(digest).decode() for digest in digests],
        "style": style.decode(),
        "libraries": [packed(code) for code in libraries],
    }


def _datatables() -> bytes:
    """The module from itables as a plain script, since a page cannot import what it holds."""
    module = library_file("itables", "html/dt_bundle.js")
    exports = rb"export\{[^}]*?([\w$]+) as jQuery[^}]*\}"
    code = re.sub(exports, rb"window.DataTable=\1.fn.dataTable", module)
    return b'(()=>{"use strict";' + code + b"\n})()"
