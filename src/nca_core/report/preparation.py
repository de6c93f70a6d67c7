"""How a dataset was prepared, in the words of a paper, from its steps and checks."""

import re
from collections.abc import Iterator

from nca_core.plots.tables import Tables, rows_of
from nca_core.report.words import sentence

_KEPT = "which left {rows:,} genes."
STEPS = {
    r"read: (\d+) samples?\b.*": "The data had {1} samples and {rows:,} rows.",
    r"read: .*; (\d+) cells": "The data had {1} cells and {rows:,} genes.",
    r"pseudobulk: (\d+) .*": "The counts of each sample's cells of one type were summed, and the "
    "{1} sums (pseudobulk samples) were normalised and log2-transformed.",
    r"sample sheet: (\d+) samples in (\d+) groups.*": "The {1} samples used formed {2} groups.",
    r"sample sheet: (\d+) samples.*": "The sample sheet described {1} of the samples.",
    r"scale: counts .*": "Counts were transformed as log2(count + 1), after any scaling.",
    r"scale: tpm .*": "Values were taken as TPM or FPKM, and transformed as log2(value + 1).",
    r"scale: taken as (\w+) ratios.*": "Values were taken as {1} ratios, and not normalised.",
    r"scale: log2 .*": "Values were taken as log2 levels.",
    r"scale: ct .*": "Values were taken as Ct values, and turned into log2 levels.",
    r"scale: (\w+) .*": "Values were converted from the {1} scale to log2.",
    r"dye swaps: signs turned in (.*)": "The log ratios of {1} were negated, for their dye swaps.",
    r"bad sample: (.*)": "{1}",
    r"no gene: .*": "Rows without a gene were dropped (n = {removed:,}).",
    r"several genes: .*": "Rows that stand for several genes were dropped (n = {removed:,}).",
    r"probes to genes: .* sum": f"Rows of the same gene were summed, {_KEPT}",
    r"probes to genes: .* highest_(\w+)": "Of several rows for a gene, that with the highest {1} "
    f"was kept, {_KEPT}",
    r"probes to genes: .* (\w+)": f"Rows of the same gene were replaced by their {{1}}, {_KEPT}",
    r"low expression: kept if (\S+) or more in (\d+) samples?": "Genes were kept if they reached "
    f"{{1}} in at least {{2}} of the samples, {_KEPT}",
    r"low expression: kept if well above.*": "Genes near the level of no reads were dropped, "
    + _KEPT,
    r"low expression: kept with (\S+) molecules.*": "Genes were kept if they had {1} molecules in "
    f"all, {_KEPT}",
    r"low expression: .*each type expresses: (.*)": "Each cell type was analysed on the genes that "
    "it expresses ({1}).",
    r"library size: median of ratios.*": "Samples were scaled by the median of ratios (Anders and "
    "Huber 2010).",
    r"reference genes: .* by (.*)": "Samples were normalised to the reference genes {1}.",
    r"loess: .* span (\S+)": "Samples{alike} were normalised by cyclic loess, with a span of {1} "
    "(Ballman et al. 2004).",
    r"quantile: .*": "Samples were quantile-normalised (Bolstad et al. 2003).",
    r"log ratios: .* against (.*)": "Log2 ratios were taken against {1}.",
    r"(log ratios|gene filter.*?): .*": "",
    r"(.*?): (.*)": "{1}: {2}",
}
"""For the first pattern that matches "step: detail", a sentence. The last takes any step."""
CHECKS = {
    r"simulated: (.*)": "{1}",
    r"gene ids: The rows have (.*), and (\S+) of .*": "Of the {1}, {2} were translated to symbols.",
    r"blocks: Comparisons are adjusted for (.*)": "Comparisons were adjusted for {1}",
    r"cells: Left out, with (fewer than \d+ cells).*": "Sums of {1} were left out.",
    r"files: The rows are (.*?): (\S+) were given to their (\S+) genes.*": "{2} {1} were combined "
    "into {3} genes.",
    r"files: .*lengthScaledTPM.*": "Estimated counts were scaled for differences in effective "
    "length between samples (Soneson et al. 2015).",
}
_OF_READING = ("simulated", "files", "gene ids")
_ONLY_IF_REMOVED = ("no gene", "several genes", "probes to genes")


def preparation(study: Tables, is_filtered: bool) -> str:
    """`is_filtered` says whether a method was given only the genes that respond."""
    is_timed = "samples" in study and study["samples"].reindex(columns=["time"]).notna().any(
        axis=None
    )
    text: list[str] = []
    for row in rows_of(study, "steps"):
        step, detail, removed = row["step"], row["detail"], int(row["removed"])
        facts: dict[str, object] = {"rows": int(row["rows"]), "removed": removed}
        facts |= {"alike": " of the same time point" if is_timed else ""}
        if step.startswith("gene filter") and is_filtered:
            text.append(
                f"Classical methods were fitted to the {facts['rows']:,} genes with {detail}."
            )
        elif not detail.startswith("skipped") and (removed or step not in _ONLY_IF_REMOVED):
            text += _worded(f"{step}: {detail}", STEPS, facts)
    early: list[str] = []
    for check in rows_of(study, "checks"):
        part = early if check["check"] in _OF_READING else text
        part += _worded(f"{check['check']}: {check['text']}", CHECKS, {})
    return " ".join(dict.fromkeys([*text[:1], *early, *text[1:]]))


def _worded(line: str, wordings: dict[str, str], facts: dict[str, object]) -> Iterator[str]:
    for pattern, wording in wordings.items():
        if match := re.fullmatch(pattern, line, re.DOTALL):
            if wording:
                yield sentence(wording.format(line, *match.groups(), **facts))
            return
