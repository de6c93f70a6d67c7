"""Small simulated files and variables, under the names that the manual's pages use.

In every study STAT1 is planted: it is up in whatever is not the control, and rises with each trait.
"""

import gzip
import shutil
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import io, sparse

import nca_core

PLANTED = "STAT1"
REGULATORS = [PLANTED, "STAT2", "IRF9", "NR3C1"]
GENES = pd.Index([*(f"GENE{at + 1}" for at in range(598)), "ACTB", "GAPDH"], name="gene")
DDS = Path(__file__).parent / "io/r_files/dds.rds"
"""A simulated DESeqDataSet, in which the first ten genes rise."""


def network():
    sources = np.repeat(REGULATORS, 10)
    return pd.DataFrame({"source": sources, "target": GENES[: len(sources)], "weight": 1})


def _rates(activity):
    """Genes x samples, summing to about 1, for each sample's planted activity."""
    rng = np.random.default_rng(0)
    logs = rng.normal(0, 1.5, (len(GENES), 1)) + rng.normal(0, 0.15, (len(GENES), len(activity)))
    logs[:10] = logs[:10].clip(0, 2) + np.asarray(activity, float)
    return 2**logs / 1000


def sheet():
    treatment = np.tile(["untreated", "treated"], 4)
    donors = np.repeat(["d1", "d2", "d3", "d4"], 2)
    samples = [f"{kind}_{donor}" for kind, donor in zip(treatment, donors, strict=True)]
    return pd.DataFrame({"sample": samples, "treatment": treatment, "donor": donors})


def growth_factors():
    return sheet().assign(
        treatment=[*["untreated", "EGF", "HRG", "untreated"], *["EGF", "HRG"] * 2]
    )


def patients():
    grades = ["G1", "G3", "G1", "G2", "G1", "G3", "G2", "G3"]
    return sheet()[["sample"]].assign(grade=grades)


def counts(activity=(0, 2) * 4):
    values = np.random.default_rng(1).poisson(1e6 * _rates(activity))
    return pd.DataFrame(values, GENES, sheet()["sample"].to_numpy())


def levels():
    return np.log2(counts() + 1)


def log_ratios():
    rng = np.random.default_rng(2)
    activities = rng.normal(0, 0.5, (len(REGULATORS), 8))
    activities[0] = 3
    values = rng.normal(0, 0.1, (len(GENES), 8))
    values[: 10 * len(REGULATORS)] += np.repeat(activities, 10, axis=0)
    return pd.DataFrame(values, GENES, [f"{hours}h" for hours in range(1, 9)])


def deseq2_results():
    change = log_ratios()["1h"]
    columns = {"baseMean": 100.0, "log2FoldChange": change, "lfcSE": 0.1, "stat": change / 0.1}
    return pd.DataFrame(columns).assign(pvalue=np.exp(-change.abs()), padj=0.5)


def cells(along_pseudotime=False):
    rng, samples = np.random.default_rng(3), sheet().loc[np.repeat(range(8), 40)]
    obs = pd.DataFrame(
        {
            "sample_id": samples["sample"].to_numpy(),
            "group_id": np.where(samples["treatment"] == "treated", "stim", "ctrl"),
            "cluster_id": np.tile(["B cells", "T cells"], len(samples) // 2),
            "pseudotime": rng.random(len(samples)),
        },
        ["".join(bases) + "-1" for bases in rng.choice(list("ACGT"), (len(samples), 16))],
    )
    activity = 2 * (obs["pseudotime"] if along_pseudotime else obs["group_id"] == "stim")
    values = sparse.csr_matrix(rng.poisson(1000 * _rates(activity)).T, dtype=np.float32)
    umap = {"X_umap": rng.normal(size=(len(obs), 2))}
    return anndata.AnnData(values, obs, pd.DataFrame(index=GENES), obsm=umap)


def cell_types():
    obs = cells().obs
    barcodes = obs["sample_id"] + "_" + obs.index
    return pd.DataFrame({"barcode": barcodes.to_numpy(), "cell_type": obs["cluster_id"].to_numpy()})


def write_runs(_):
    data = cells()
    for sample, own in data.obs.groupby("sample_id"):
        folder = Path("runs", sample, "outs/filtered_feature_bc_matrix")
        folder.mkdir(parents=True)
        with gzip.open(folder / "matrix.mtx.gz", "wb") as file:
            io.mmwrite(file, data[own.index].X.T.astype(int))
        features = pd.DataFrame({"name": GENES, "kind": "Gene Expression"}, GENES)
        features.to_csv(folder / "features.tsv.gz", sep="\t", header=False)
        own[[]].to_csv(folder / "barcodes.tsv.gz", header=False)


def write_quants(_):
    for sample, reads in counts().items():
        (folder := Path("quants", sample)).mkdir(parents=True)
        columns = {"Length": 1000, "EffectiveLength": 800, "TPM": 1e6 * reads / reads.sum()}
        quant = pd.DataFrame(columns | {"NumReads": reads})
        quant.rename_axis("Name").to_csv(folder / "quant.sf.gz", sep="\t")


def features(kind, count, first=0):
    values = np.random.default_rng(first).random((count, 5))
    ids = pd.Index([f"{kind}{at}" for at in range(first, first + count)], name="id")
    return pd.DataFrame(values, ids, list("vwxyz"))


def links():
    rows, columns = features("lnc", 40), features("disease", 30)
    affinity = (rows @ columns.T).stack()
    pairs = affinity.nlargest(200).index.to_frame(index=False, name=["lncrna", "disease"])
    return pairs.assign(pubmed=np.random.default_rng(4).integers(2e7, 3e7, len(pairs)).astype(str))


def ontology():
    terms = (f"[Term]\nid: DOID:{at}\nname: disease{at}\n" for at in range(30))
    return "format-version: 1.2\n\n" + "is_a: DOID:29\n\n".join(terms)


def fitted():
    design = sheet().replace("untreated", "control")
    return nca_core.fit(counts(), network(), samples=design, control="control")


def table(make, **options):
    """Write what `make` gives, in the format that the file's name asks for."""

    def write(path):
        frame = make()
        index = not isinstance(frame.index, pd.RangeIndex)
        if path.suffix == ".xlsx":
            frame.to_excel(path, index=index, **options)
        else:
            frame.to_csv(path, sep="," if path.suffix == ".csv" else "\t", index=index)

    return write


FILES = {
    "counts.csv": table(counts),
    "counts.tsv": table(counts),
    **dict.fromkeys(["samples.csv", "samples.tsv"], table(sheet)),
    "to_human.tsv": table(lambda: pd.DataFrame({"id": GENES, "human": GENES})),
    "patients.csv": table(patients),
    "data/expression.xlsx": table(lambda: counts([0, 2, 4, 0, 2, 4, 2, 4])),
    "data/samples.tsv": table(growth_factors),
    "salmon.merged.gene_counts.tsv": table(
        lambda: counts().set_axis([f"{k}_REP{n}" for n in "1234" for k in ("Naive", "Th1")], axis=1)
    ),
    "quants/*/quant.sf.gz": write_quants,
    **dict.fromkeys(["log_ratios.tsv", "ratios.tsv", "expression.tsv"], table(log_ratios)),
    **dict.fromkeys(["results.csv", "deseq2_results.csv"], table(deseq2_results)),
    **dict.fromkeys(["network.tsv", "data/my_network.csv"], table(network)),
    "network.xlsx": table(network, sheet_name="edges"),
    "screen.csv": table(lambda: network().set_axis(["bait", "hit", "score"], axis=1)),
    "cells.h5ad": lambda path: cells().write_h5ad(path),
    "marrow.h5ad": lambda path: cells(along_pseudotime=True).write_h5ad(path),
    "runs/*/outs": write_runs,
    "types.csv": table(cell_types),
    "dds.rds": lambda path: shutil.copy(DDS, path),
    "downloads/HTRIdb.csv": table(network),
    "downloads/GPL96.txt.gz": table(lambda: pd.DataFrame({"ID": GENES, "Gene symbol": GENES})),
    "doid.obo": lambda path: path.write_text(ontology()),
    "links.csv": table(links),
    "tissues.csv": table(lambda: features("lnc", 40)),
    "sites.csv": table(lambda: links()[["lncrna", "pubmed"]]),
    "omim.csv": table(
        lambda: links()[["disease", "lncrna"]].drop_duplicates("disease", ignore_index=True)
    ),
    "mimminer.csv": table(lambda: features("disease", 30).T.corr()),
}

VARIABLES = {
    "adata": cells,
    "changes": lambda: log_ratios().T,
    "column_features": lambda: features("disease", 30),
    "counts": counts,
    "fit": fitted,
    "levels": lambda: levels().T,
    "links": links,
    "log_ratios": log_ratios,
    "net": network,
    "network": network,
    "new_rows": lambda: features("lnc", 3, first=40),
    "ratios": log_ratios,
    "row_features": lambda: features("lnc", 40),
    "sheet": sheet,
}
