"""The page's later parts: the quality of the data and the fits, and what else a run published."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from nca_core.plots.findings import marked
from nca_core.plots.quality import QUALITY
from nca_core.plots.tables import SavedTables, Tables, facts_of, rows_of
from nca_core.report.entries import Entry, published_entry, table_entry
from nca_core.report.outputs import ReportSection
from nca_core.report.packing import columns_of, packed_data
from nca_core.report.run import Run, ShownFit
from nca_core.report.words import plural

Groups = dict[str, list[Entry]]
_Captions = dict[str, tuple[ReportSection, str, str]]

_CHARTS = {
    "components": (
        "Do replicates lie together?",
        "A sample that lies with another group may be mislabelled. Point at one for its name.",
    ),
    "changes": (
        "How many genes respond?",
        "Genes that meet the gene filter's fold change and test in each group.",
    ),
    "distributions": (
        "Are the samples alike?",
        "Each sample's median, and the middle 50% and 90% of its values. A sample that stands "
        "apart before normalisation may be of poor quality.",
    ),
    "ma": (
        "Did normalisation work?",
        "The running median of each sample's departure from the mean sample, for those that "
        "normalisation changed most. Afterwards it should lie on zero.",
    ),
}
_OF_A_DATASET: _Captions = {
    "samples": (
        "quality",
        "Samples",
        "Each sample's condition, time in hours, group of replicates and control group.",
    ),
    "sums": (
        "quality",
        "Cells of each sample and type",
        "The counts of each row's cells were summed. A sum of too few cells is not used.",
    ),
    "steps": (
        "discarded",
        "Preprocessing steps",
        "What each step decided, how many rows it removed and how many were left.",
    ),
}
_OF_A_FIT: _Captions = {
    "prior_validation": (
        "quality",
        "The prior against shuffled priors",
        "The share of held-out expression that the fit predicts, with the prior and with its "
        "targets shuffled. A small p-value means that the prior carries information here.",
    ),
    "summary": (
        "quality",
        "The solver's record",
        "Size, error and convergence, and the weights that it chose. 'identifiable' counts those "
        "that the pattern of targets would settle without the prior's strengths. The default "
        "method does not need that.",
    ),
    "regulators": (
        "discarded",
        "Everything in the prior",
        "Whether each was fitted, is identifiable and has a known sign, and if not, why.",
    ),
}


def sections(run: Run) -> dict[ReportSection, Groups]:
    """Each section's entries, under their headings."""
    groups: dict[ReportSection, Groups] = defaultdict(lambda: defaultdict(list))
    for name, study in run.studies.items():
        title = run.dataset_title(name)
        for entry in _charts(run, study, title):
            groups["quality"][title].append(entry)
        for section, entry in _tables(run, study, _OF_A_DATASET):
            groups[section][title].append(entry)
    for fit in run.fits:
        title = run.fit_title(fit)
        if fit.is_crowd:
            groups["results"][title].append(variation_entry(fit))
        groups["quality"][title].append({"kind": "text", "lines": _fit_in_words(run, fit)})
        for section, entry in _tables(run, fit.tables, _OF_A_FIT):
            groups[section][title].append(entry)
    held = [*run.studies.values(), *(fit.tables for fit in run.fits)]
    shown = {path for each in held if isinstance(each, SavedTables) for path in each.paths.values()}
    for output in run.outputs:
        if (path := Path(output.path)) not in shown and output.section != "claims":
            file = path.relative_to(run.folder).as_posix() if run.folder else ""
            title = marked(output.group, file.partition("/")[0] in run.simulated)
            groups[output.section][title].append(published_entry(output, file))
    return dict(groups)


def variation_entry(fit: ShownFit) -> Entry:
    columns = plural(fit.tables["scores"].shape[1], "cell" if fit.of_cells else "sample")
    caption = (
        f"The standard deviation (sd) over {columns}, which are not shown one by one. Nothing is "
        "tested: to compare groups, give their labels."
    )
    return table_entry(fit.variation, "What varies most?", caption, "")


def _charts(run: Run, study: Tables, source: str) -> Iterator[Entry]:
    for name, (title, caption) in _CHARTS.items():
        if len(study.get(name, ())):
            chart, rows, heading, panels = QUALITY[name](study[name])
            data = {"chart": asdict(chart), "rows": columns_of(rows), "panels": panels}
            about = {"title": title, "caption": caption, "file": run.file_of(study, name)}
            packed = packed_data(data | {"title": heading, "source": source})
            yield about | {"kind": "panels" if panels else "chart", "data": packed}


def _tables(run: Run, tables: Tables, captions: _Captions) -> Iterator[tuple[ReportSection, Entry]]:
    for name, (section, title, caption) in captions.items():
        if name in tables:
            table = tables[name]
            table = table.reset_index() if name == "regulators" else table
            yield section, table_entry(table, title, caption, run.file_of(tables, name))


def _fit_in_words(run: Run, fit: ShownFit) -> list[str]:
    """Its size, and those of its notes that are not among the checks."""
    study, facts, regulators = (
        run.studies[fit.dataset],
        facts_of(fit.tables),
        fit.tables["regulators"],
    )
    n_samples = len(study["samples"]) if "samples" in study else fit.tables["activities"].shape[1]
    samples = plural(n_samples, "cell" if fit.of_cells else "sample")
    if "sums" in study:
        used = study["sums"].loc[lambda sums: sums["used"].astype(bool)]
        samples = f"{plural(len(used), 'sum')} of {plural(int(used['cells'].sum()), 'cell')}"
    everything = plural(len(regulators), facts.get("kind", "regulator"))
    size = f"{regulators['fitted'].sum():,} of the prior's {everything} were fitted to {samples}."
    checked = {check["text"] for check in rows_of(fit.tables, "checks")}
    notes = [row["value"] for row in rows_of(fit.tables, "summary") if row["item"] == "note"]
    return [size, *(note for note in notes if note not in checked)]
