"""The report, the summary and the figures of one fit that is still in memory."""

import base64
import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from nca_core.activity.result import Fit
from nca_core.checks import checks_table
from nca_core.errors import InputError, unknown
from nca_core.expression.study import Study
from nca_core.io.output import whole_file
from nca_core.names import match_key
from nca_core.plots.quality import QUALITY
from nca_core.plots.tables import LazyTables, Tables
from nca_core.provenance import provenance as record_of
from nca_core.report.page import render_report, run_summary, template
from nca_core.report.questions import questions
from nca_core.report.run import Run, ShownFit
from nca_core.report.verdicts import verdicts_of
from nca_core.solvers.methods import METHODS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NOTEBOOK_LINES = 20
_ALWAYS = ["activities", "scores", "regulators", "edges", "overlaps", "summary", "leads"]
_ALWAYS += ["target_changes"]
_PERHAPS = ["contrasts", "replicate_activities", "time_course", "traits", "trajectories"]
_PERHAPS += ["markers", "marker_changes"]


def report_of(
    fit: Any,
    provenance: str | None = None,
    *,
    name: str = "",
    prior: str = "",
    extra: Mapping[str, pd.DataFrame] = {},
) -> str:
    """The page of a `Fit` or a `CellFit`.

    `provenance` is the JSON of provenance.json, `name` the dataset's and `prior` the prior's, as
    the user gave it. `extra` has further tables of the fit.
    """
    return render_report(_run(fit, provenance, name, prior, extra))[0]


def write_report(fit: Any, path: str | Path) -> Path:
    page = report_of(fit)
    with whole_file(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
    return Path(path)


def summary_of(fit: Any, name: str = "", prior: str = "") -> str:
    """The leads, as `nca run` prints them."""
    run = _run(fit, name=name, prior=prior)
    return run_summary(run, questions(run))


def notebook_view(fit: Any) -> str:
    """The leads of each comparison, the warnings and the main chart, as HTML without a script."""
    from nca_core.plots.activities import Subject, contrasts

    run = _run(fit)
    [shown], picture = run.fits, b""
    if run.answers and len(run.answers[0].found.comparisons) <= NOTEBOOK_LINES:
        figure: Any = contrasts(Subject(run.answers[0].found, _title(run)))[0]
        picture = figure._repr_png_()
    return template("notebook.html").render(
        title=repr(getattr(fit, "fit", fit)),
        questions=questions(run),
        most=NOTEBOOK_LINES,
        warnings=verdicts_of(run).warnings,
        varying=shown.variation["regulator"][:10].tolist() if shown.is_crowd else [],
        picture=base64.b64encode(picture).decode(),
    )


def figure_of(
    fit: Any,
    name: str = "contrasts",
    regulators: str | Sequence[str] = (),
    comparison: str | None = None,
) -> "Figure":
    """One of the workflow's figures. `regulators` come first; `comparison` is as the report has it.

    The names are contrasts, heatmap, profiles, targets, convergence and, for cells, markers.
    """
    from nca_core.plots.activities import FIGURES, Subject

    run = _run(fit)
    figures = FIGURES | {"markers": FIGURES["contrasts"]}
    if name not in figures:
        raise unknown("figure", name, figures)
    if not run.answers:
        raise InputError("These figures need comparisons, and this fit has only many samples.")
    found = run.answers[-1 if name == "markers" else 0].found
    if name == "markers" and found.question != "markers":
        raise InputError("This fit has no markers: they need cells of several types.")
    regulators = [regulators] if isinstance(regulators, str) else regulators
    ranked = found.ranking["regulator"].unique()
    for regulator in regulators:
        if not match_key([regulator]).isin(match_key(ranked)).all():
            raise unknown(found.noun, regulator, ranked)
    number = None if comparison is None else _comparison(found.comparisons, comparison)
    return figures[name](Subject(found, _title(run), regulators, number))[0]


def _comparison(comparisons: pd.DataFrame, name: str) -> int:
    """By its label, or by a contrast, group or cell type that only it has."""
    for column in ("label", "contrast", "group", "cell_type"):
        if len(found := comparisons.index[comparisons[column] == str(name)]) == 1:
            return int(found[0])
    raise unknown("comparison", name, comparisons["label"])


def _title(run: Run) -> str:
    return run.fit_title(run.fits[0]).removeprefix("study, ")


def _run(
    result: Any,
    provenance: str | None = None,
    name: str = "",
    prior: str = "",
    extra: Mapping[str, pd.DataFrame] = {},
) -> Run:
    fit: Fit = getattr(result, "fit", result)
    network, method, study = fit.model.network, fit.model.method, fit.study
    origin = {"source": network.name, "table": prior}
    name, prior = name or "study", network.name or Path(prior).name or "network"
    is_filtered = study.has_controls and study.options.filters(METHODS[method].uses_all_genes)
    of_cells = not isinstance(study.levels, pd.DataFrame)
    tables = LazyTables(_makers(fit) | {stem: table.copy for stem, table in extra.items()})
    return Run(
        name,
        json.loads(provenance or record_of({"method": method}, [])),
        {name: _study_tables(study)},
        [ShownFit(name, prior, method, tables, is_filtered, of_cells)],
        {prior: origin},
    )


def _makers(fit: Fit) -> dict[str, Callable[[], pd.DataFrame]]:
    """Most of a fit's tables are computed on demand, and a page needs only some."""
    names = [*_ALWAYS, *(name for name in _PERHAPS if getattr(fit, name) is not None)]
    names += ["uncertainty"] * (fit.standard_errors is not None)
    history = {"iteration": range(1, len(fit.history) + 1), "objective": fit.history}
    makers: dict[str, Callable[[], pd.DataFrame]] = {
        "history": partial(pd.DataFrame, history),
        "checks": partial(checks_table, fit.checks),
        "prior": fit.model.network.edges,
    }
    makers |= {"translation": fit.translation.table} if fit.translation else {}
    return makers | {name: partial(getattr, fit, name) for name in names}


def _study_tables(study: Study) -> Tables:
    """Those that only the whole page shows take longer, and are made together."""
    at_hand = {"checks": checks_table(study.checks), "samples": study.samples}
    at_hand |= {"sums": study.cells.sums} if study.cells else {}
    whole = cache(study.tables)
    later = ["steps", *(QUALITY if study.stages else ())]
    return LazyTables(
        {name: table.copy for name, table in at_hand.items() if table is not None}
        | {"columns": lambda: study.columns}
        | {name: partial(lambda stem: whole()[stem], name) for name in later}
    )
