"""One page that needs no other file and no network, and a summary of it in plain text."""

import base64
import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import yaml

from nca_core.io.results import read_texts
from nca_core.plots.findings import is_simulated, marked
from nca_core.report.entries import entry, library_file, packed
from nca_core.report.fits import fit_part
from nca_core.report.methods import methods_paragraph, preparation, used_sources
from nca_core.report.outputs import FitFiles, Output, ReportSection
from nca_core.report.sentences import plural, summary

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
    *,
    fits: Sequence[FitFiles] = (),
    outputs: Iterable[Output] = (),
    warnings: Mapping[Path, list[str]] = {},
    catalogue: Iterable[Mapping[str, str]] = (),
) -> tuple[str, str]:
    """The HTML of a page to be saved in `folder`, and its summary.

    `provenance` is the run's record, as JSON. `warnings` has those of each job, by its log.
    """
    record = json.loads(provenance)
    settings = record["settings"]
    checks = {name: _rows(folder / name / "checks.tsv") for name in settings["datasets"]}
    simulated = [name for name in checks if is_simulated(folder / name / "checks.tsv")]
    parts: list[dict[str, Any]] = []
    for fit in fits:
        title = marked(fit.title, fit.dataset in simulated)
        checks[title] = _rows(Path(fit.folder, "checks.tsv"))
        part = fit_part(fit, title, settings["highlight"], len(fits), folder)
        parts.append(part)
    others = _other_warnings(warnings, checks, folder)
    failed = {
        name: [c["text"] for c in each if c["verdict"] != "ok"] for name, each in checks.items()
    }
    n_warnings = len(set(others).union(*failed.values()))
    for fit, part in zip(fits, parts, strict=True):
        own = [text for text, logs in others.items() if any(_concerns(log, fit) for log in logs)]
        part["warnings"] = failed[fit.dataset] + failed[part["title"]] + own

    groups: dict[str, dict[str, list[dict[str, Any]]]] = {section: {} for section in SECTIONS}
    for output in outputs:
        group = marked(output.group, Path(output.path).relative_to(folder).parts[0] in simulated)
        groups[output.section].setdefault(group, []).append(entry(output, folder))
    sources = used_sources(
        record, catalogue, [c["check"] for each in checks.values() for c in each]
    )
    prepared = [
        preparation(name, _rows(folder / name / "steps.tsv"), checks[name])
        for name in dict.fromkeys(fit.dataset for fit in fits)
    ]
    is_tested = any(part["is_tested"] for part in parts)
    kinds = {e["kind"] for section in groups.values() for each in section.values() for e in each}
    page = _template().render(
        settings=settings,
        record=record,
        simulated=simulated,
        fits=parts,
        checks={name: each for name, each in checks.items() if each},
        others=others,
        n_warnings=n_warnings,
        sections=[(key, *words, groups[key]) for key, words in SECTIONS.items() if groups[key]],
        methods=methods_paragraph(record, sources, prepared, is_tested),
        sources=sources,
        config=yaml.safe_dump(settings, sort_keys=False, allow_unicode=True),
        **_assets(with_charts=bool(parts) or "pca" in kinds),
    )
    readings = {part["title"]: part["readings"] for part in parts}
    return page, summary(readings, sum(part["n_comparisons"] for part in parts), n_warnings)


def _rows(path: Path) -> list[dict[Any, str]]:
    return read_texts(path).fillna("").to_dict("records")


def _other_warnings(
    warnings: Mapping[Path, list[str]], checks: Mapping[str, list[dict[str, str]]], folder: Path
) -> dict[str, list[str]]:
    """Each warning that is not a check's verdict, with the logs that hold it."""
    verdicts = {check["text"] for each in checks.values() for check in each}
    others: dict[str, list[str]] = {}
    for log, texts in warnings.items():
        for text in dict.fromkeys(texts):
            if text not in verdicts:
                others.setdefault(text, []).append(os.path.relpath(log, folder))
    return others


def _concerns(log: str, fit: FitFiles) -> bool:
    """Whether this is the log of the fit, of its dataset or of its prior."""
    prior, method = Path(fit.folder).parts[-2:]
    patterns = f"{fit.dataset}/{prior}/{method}.*", f"{fit.dataset}/*", f"priors/{prior}.log"
    return any(Path(log).match(f"logs/{pattern}") for pattern in patterns)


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
