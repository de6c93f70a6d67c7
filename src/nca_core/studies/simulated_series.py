"""A simulated microarray series with planted activities, in GEO's formats."""

import gzip
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from nca_core.arrays import Floats, replicate_rng
from nca_core.expression.design import assign_controls, comparisons
from nca_core.expression.options import Simulation
from nca_core.expression.sheet import parse_sheet
from nca_core.io.output import whole_file, write_table
from nca_core.times import column_hours, time_label

CONTROL = "control"


@dataclass(frozen=True)
class SimulatedSeries:
    """`values` is probes x samples, linear. `activities` is regulators x groups, in log2 units."""

    values: pd.DataFrame
    metadata: pd.DataFrame
    symbols: pd.Series
    network: pd.DataFrame
    activities: pd.DataFrame

    def write_series(
        self, path: str | Path, accession: str = "GSE0", platform: str = "GPL0"
    ) -> None:
        """Write a gzipped series matrix. Metadata beside the title become characteristics."""
        samples = self.values.columns
        lines = [
            ("!Series_title", ["SIMULATED series with planted regulator activities"]),
            ("!Series_geo_accession", [accession]),
            ("!Series_platform_id", [platform]),
            ("!Sample_title", self.metadata["title"]),
            ("!Sample_geo_accession", samples),
            ("!Sample_source_name_ch1", ["simulated"] * len(samples)),
            ("!Sample_platform_id", [platform] * len(samples)),
        ]
        for key, values in self.metadata.drop(columns="title").items():
            lines.append(("!Sample_characteristics_ch1", [f"{key}: {value}" for value in values]))
        head = "".join(f"{tag}\t{_quoted(fields)}\n" for tag, fields in lines)
        row = '"%s"' + "\t%.6g" * len(samples) + "\n"
        with whole_file(path) as scratch, gzip.open(scratch, "wt", 1, "utf-8") as file:
            file.write(f"{head}!series_matrix_table_begin\n{_quoted(['ID_REF', *samples])}\n")
            for probe, numbers in zip(self.values.index, self.values.to_numpy(), strict=True):
                file.write((row % (probe, *numbers.tolist())).replace("\tnan", "\tnull"))
            file.write("!series_matrix_table_end\n")

    def write_platform(self, path: str | Path, platform: str = "GPL0") -> None:
        """Write the probes' symbols as a gzipped GEO annotation."""
        rows = "".join(f"{probe}\t{symbol}\n" for probe, symbol in self.symbols.items())
        with whole_file(path) as scratch, gzip.open(scratch, "wt", 1, "utf-8") as file:
            file.write(
                f"^Annotation\n!Annotation_platform = {platform}\n"
                "!Annotation_platform_title = SIMULATED array\n"
                f"!platform_table_begin\nID\tGene symbol\n{rows}!platform_table_end\n"
            )

    def write_truth(self, network: str | Path, activities: str | Path) -> None:
        write_table(self.network, network)
        write_table(self.activities, activities)


def simulate_series(
    settings: Simulation,
    seed: int,
    network: pd.DataFrame | None = None,
    genes: Sequence[str] = (),
    accessions: Sequence[str] = (),
    title: str = "simulated {condition} {time} rep{replicate}",
    characteristics: bool = True,
) -> SimulatedSeries:
    """Plant activities in a network, and measure its genes with a biased, noisy array.

    Samples come in the order: controls, then by condition, time and replicate; `accessions` names
    them in that order. A given `network` (source, target, weight) replaces the random one, and
    given `genes` are measured beside its targets.
    """
    rng = replicate_rng(seed)
    sheet = _sheet(settings, accessions)
    if network is None:
        genes = list(genes) or [f"SIMG{number}" for number in range(1, settings.genes + 1)]
        network = _random_network(genes, settings.regulators, rng)
    measured = pd.Index(sorted({*genes, *network["target"]}))
    design = assign_controls(parse_sheet(sheet), CONTROL)
    activities = _activities(sorted(set(network["source"])), comparisons(design), rng)
    groups = design.set_index("sample").loc[sheet["sample"], "group"]
    response = (
        _strengths(network, measured, activities.index, rng)
        @ activities.reindex(columns=groups, fill_value=0.0).to_numpy()
    )
    symbols, values = _measure(response, measured, settings.noise, rng)

    titles = [title.format(**row) for row in sheet.to_dict("records")]
    metadata = pd.DataFrame({"title": titles}, index=sheet["sample"])
    if characteristics:
        metadata[["treatment", "time"]] = sheet[["condition", "time"]].to_numpy()
    table = pd.DataFrame(values, symbols.index, sheet["sample"])
    return SimulatedSeries(table, metadata, symbols, network, activities)


def recovery(planted: pd.DataFrame, fitted: pd.DataFrame) -> pd.Series:
    """Each planted regulator's correlation with its fitted activity; NaN if it was not fitted."""
    return planted.corrwith(fitted.reindex_like(planted), axis=1)


def recovery_table(
    planted: pd.DataFrame, fits: dict[tuple[str, str], pd.DataFrame]
) -> pd.DataFrame:
    """A row for each (prior, method). Correlations keep their sign, so a flip counts against."""
    rows = []
    for (prior, method), fitted in fits.items():
        r = recovery(planted, fitted)
        rows.append([prior, method, len(r), r.count(), r.median(), r.min(), (r > 0.95).sum()])
    counts = ["simulated_regulators", "fitted"]
    columns = ["prior", "method", *counts, "median_correlation", "lowest_correlation", "above_0.95"]
    return pd.DataFrame(rows, columns=columns)


def _quoted(fields: Sequence[str]) -> str:
    return "\t".join(f'"{field}"' for field in fields)


def _sheet(settings: Simulation, accessions: Sequence[str]) -> pd.DataFrame:
    rows = [(CONTROL, time_label(0), number + 1) for number in range(settings.controls)]
    for condition in settings.conditions:
        for time in settings.times:
            rows += [(condition, time, number + 1) for number in range(settings.replicates)]
    sheet = pd.DataFrame(rows, columns=["condition", "time", "replicate"])
    sheet["time"] = [time_label(hours) for hours in column_hours(list(sheet["time"]), None)]
    sheet["sample"] = list(accessions) or [f"SIM{number + 1:03}" for number in range(len(rows))]
    return sheet


def _random_network(genes: list[str], n_regulators: int, rng: np.random.Generator) -> pd.DataFrame:
    """A third of the genes have one to three regulators. A fifth of the signs are withheld."""
    edges = [
        (f"SIMTF{regulator + 1}", genes[gene])
        for gene in rng.permutation(len(genes))[: len(genes) // 3]
        for regulator in rng.permutation(n_regulators)[: rng.choice([1, 1, 2, 3])]
    ]
    weight = rng.choice([1.0, -1.0, np.nan], len(edges), p=[0.5, 0.3, 0.2])
    network = pd.DataFrame(edges, columns=["source", "target"]).assign(weight=weight)
    return network.sort_values(["source", "target"], ignore_index=True)


def _activities(
    regulators: list[str], groups: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """In each condition, a regulator has one pulse, up or down, at a time of its own."""
    phase = groups["time"].rank(method="dense").to_numpy() / groups["time"].nunique()
    condition, conditions = pd.factorize(groups["condition"])
    shape = (len(regulators), len(conditions))
    peak, width = rng.uniform(0.1, 1, shape), rng.uniform(0.15, 0.35, shape)
    height = rng.uniform(0.8, 1.8, shape) * rng.choice([-1, 1], shape)
    pulse = np.exp(-0.5 * ((phase - peak[:, condition]) / width[:, condition]) ** 2)
    index = pd.Index(regulators, name="regulator")
    return pd.DataFrame(height[:, condition] * pulse, index, groups.index.rename(None))


def _strengths(
    network: pd.DataFrame, genes: pd.Index, regulators: pd.Index, rng: np.random.Generator
) -> Floats:
    """Genes x regulators, true to the known signs, each regulator's at unit root mean square."""
    known = np.sign(network["weight"].to_numpy(float))
    sign = np.where(np.abs(known) == 1, known, rng.choice([-1, 1], len(network)))
    strength = sign * rng.uniform(0.5, 1.5, len(network))
    regulator = regulators.get_indexer(network["source"])
    size = np.sqrt(np.bincount(regulator, strength**2) / np.bincount(regulator))
    matrix = np.zeros((len(genes), len(regulators)))
    matrix[genes.get_indexer(network["target"]), regulator] = strength / size[regulator]
    return matrix


def _measure(
    response: Floats, genes: pd.Index, noise: float, rng: np.random.Generator
) -> tuple[pd.Series, Floats]:
    """Give genes one or two probes, add probes of no gene or of two, and bias each array."""
    n_odd, n_samples = len(genes) // 50, response.shape[1]
    gene = np.concatenate([np.arange(len(genes)), rng.choice(len(genes), len(genes) // 4)])
    shared = [" /// ".join(genes[rng.choice(len(genes), 2, replace=False)]) for _ in range(n_odd)]
    symbols = [*genes[gene], *shared, *[""] * n_odd]
    level = np.vstack([response[gene], np.zeros((2 * n_odd, n_samples))])
    level += rng.normal(8, 1.8, (len(level), 1))
    level += noise * np.sqrt(6 / rng.chisquare(8, (len(level), 1))) * rng.normal(size=level.shape)
    offset, gain, bend = rng.normal(0, [[0.4], [0.05], [0.3]], (3, n_samples))
    level += offset + gain * (level - 8) + bend * np.tanh((level - 6) / 2)
    level[rng.random(level.shape) < 2e-4] = np.nan
    probes = pd.Index([f"sim{number + 1:06}_at" for number in range(len(level))], name="probe")
    return pd.Series(symbols, probes), np.exp2(level)
