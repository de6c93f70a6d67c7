"""One page that needs no other file and no network, and a summary of it in plain text."""

import base64
import hashlib
import re
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import yaml

from nca_core.plots.charts import CHARTS, COLOURS, STATES
from nca_core.plots.findings import FEW_TARGETS, SIGNIFICANT
from nca_core.report.claims import papers
from nca_core.report.console import summary
from nca_core.report.methods import methods_of
from nca_core.report.packing import library_file, packed, packed_data
from nca_core.report.questions import Question, question_data, questions
from nca_core.report.run import Run
from nca_core.report.sections import sections
from nca_core.report.verdicts import verdicts_of
from nca_core.report.words import plural

SCRIPTS = ("address", "tables", "charts", "answers", "comparison", "regulator")
_HERE = Path(__file__).parent


def render_report(run: Run) -> tuple[str, str]:
    """The page's HTML, and the summary."""
    asked, parts = questions(run), sections(run)
    entries = [entry for groups in parts.values() for each in groups.values() for entry in each]
    for number, entry in enumerate(entries, 1):
        entry["id"] = f"item-{number}"
    shared = {
        "charts": {name: asdict(chart) for name, chart in CHARTS.items()},
        "colours": COLOURS,
        "states": STATES,
        "significant": SIGNIFICANT,
        "fewTargets": FEW_TARGETS,
    }
    page = template("page.html").render(
        run=run,
        questions=[(each, packed_data(question_data(run, each))) for each in asked],
        shared=packed_data(shared),
        sections=parts,
        places={entry["file"]: entry for entry in entries if "file" in entry},
        papers=papers(run.claims),
        verdicts=verdicts_of(run),
        methods=methods_of(run),
        config=yaml.safe_dump(run.record["settings"], sort_keys=False, allow_unicode=True),
        **_assets(
            bool(asked) or any(entry["kind"] in ("chart", "panels") for entry in entries),
            list(dict.fromkeys(entry["view"] for entry in entries if "view" in entry)),
        ),
    )
    return page, run_summary(run, asked)


def run_summary(run: Run, asked: list[Question]) -> str:
    answers = {
        run.fit_title(answer.fit) + ", markers" * (answer.found.question == "markers"): said
        for question in asked
        for answer, said in zip(question.answers, question.readings, strict=True)
    }
    n_comparisons = sum(len(answer.found.comparisons) for answer in run.answers)
    varying = {
        run.fit_title(fit): fit.variation["regulator"][:5].tolist()
        for fit in run.fits
        if fit.is_crowd
    }
    return summary(answers, varying, n_comparisons, len(verdicts_of(run).warnings))


@cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name, globals={"plural": plural})


def _assets(with_charts: bool, views: list[str]) -> dict[str, Any]:
    """The page's own script and style, and its libraries. A browser runs no other script."""
    script = "".join(
        (_HERE / f"{name}.js").read_text(encoding="utf-8") for name in (*SCRIPTS, *views, "page")
    )
    libraries = [_datatables()]
    if with_charts:
        libraries.append(library_file("plotly", "package_data/plotly.min.js"))
    sheets = [path for name in ("page", *views) if (path := _HERE / f"{name}.css").exists()]
    style = library_file("itables", "html/dt_bundle.css") + b"".join(map(Path.read_bytes, sheets))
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
