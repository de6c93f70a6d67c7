"""The page of one link set that is still in memory, for `nca rank` and for Python."""

import json
import tempfile
from pathlib import Path

from nca_core.io.output import whole_file
from nca_core.provenance import provenance
from nca_core.report.links import TITLE, Lookup
from nca_core.report.outputs import Output
from nca_core.report.page import render_report
from nca_core.report.run import Run


def report_of(lookup: Lookup, record: str, name: str) -> str:
    """The page of one link set. `record` is its provenance, as JSON."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "lookup.json")
        path.write_text(json.dumps(lookup), encoding="utf-8")
        output = Output(str(path), "results", "Links", TITLE, "", "links", (str(path),))
        run = Run(
            name, json.loads(record), outputs=[output], warnings={"logs/links": lookup["warnings"]}
        )
        return render_report(run)[0]


def write_report(lookup: Lookup, path: str | Path) -> Path:
    record = provenance({"links": {"links": {"method": lookup["method"]}}}, [])
    page = report_of(lookup, record, "Candidate links")
    with whole_file(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
    return Path(path)
