"""Only samples and comparisons come out of a table, whatever else it holds."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from nca_core import InputError
from nca_core.io.tables import read_expression, read_features, read_table

RNG = np.random.default_rng(0)
GENES = pd.Index([f"G{n}" for n in range(40)], name="gene")
CHANGE, OTHER = RNG.normal(size=(2, 40)).round(3)
P = (2 * norm.sf(np.abs(3 * CHANGE))).clip(1e-30)
LEVEL = RNG.uniform(2, 14, 40).round(2)
SAMPLES = pd.DataFrame(RNG.poisson(300, (40, 4)) * 1.0, GENES, ["a1", "a2", "b1", "b2"])
RESULTS = {
    "DESeq2": {
        "baseMean": LEVEL,
        "log2FoldChange": CHANGE,
        "lfcSE": P,
        "stat": 3 * CHANGE,
        "pvalue": P,
        "padj": P,
    },
    "limma": {
        "logFC": CHANGE,
        "CI.L": OTHER,
        "AveExpr": LEVEL,
        "t": 3 * CHANGE,
        "P.Value": P,
        "adj.P.Val": P,
        "B": OTHER,
    },
    "write.fit": {"Coef": CHANGE, "t": 3 * CHANGE, "p.value": P, "Res": P.round()},
    "edgeR": {"logFC": CHANGE, "logCPM": LEVEL, "F": 9 * CHANGE**2, "PValue": P, "FDR": P},
    "Seurat": {"p_val": P, "avg_log2FC": CHANGE, "pct.1": P, "pct.2": P, "p_val_adj": P},
    "scanpy": {
        "scores": 3 * CHANGE,
        "logfoldchanges": CHANGE,
        "pvals": P,
        "pvals_adj": P,
        "pct_nz_group": P,
    },
    "by hand": {
        "abs log2 FC": abs(CHANGE),
        "Log2(Fold Change)": CHANGE,
        "Fold change": 2**CHANGE,
        "-log10(p-value)": -np.log10(P),
    },
}


@pytest.fixture
def read(saved):
    return lambda table, **options: read_expression(saved(table.to_csv()), **options)


@pytest.mark.parametrize("name", ["{1}", "{0}_{1}", "{1}.{0}", "DE {0} ({1})"])
@pytest.mark.parametrize("tool", RESULTS)
def test_results_give_a_column_for_each_comparison(read, tool, name):
    comparisons = ["T_vs_B", "KO.vs.WT"][: 1 + (name != "{1}")]
    if tool == "write.fit" and name.startswith("DE"):
        name = "DE {0} {1}"
    columns = {name.format(c, key): x for c in comparisons for key, x in RESULTS[tool].items()}
    table = read(pd.DataFrame(columns, GENES))
    assert_allclose(table, np.transpose([CHANGE] * len(comparisons)))


@pytest.mark.parametrize(
    ("tool", "statistic"),
    [("DESeq2", "stat"), ("limma", "t"), ("edgeR", "F"), ("Seurat", "p_val"), ("scanpy", "scores")],
)
@pytest.mark.parametrize("prefix", ["", "B_vs_T_"])
def test_a_chosen_statistic_has_the_direction_of_the_change(read, tool, statistic, prefix):
    table = read(pd.DataFrame(RESULTS[tool], GENES).add_prefix(prefix), statistic=statistic)
    assert_allclose(table.squeeze(), 3 * CHANGE, atol=1e-9)


def test_a_wrong_statistic_is_named(read):
    with pytest.raises(InputError, match=r"Unknown statistic 't'.*Valid: log2FoldChange, stat"):
        read(pd.DataFrame(RESULTS["DESeq2"], GENES), statistic="t")
    with pytest.raises(InputError, match="no table of test results"):
        read(SAMPLES, statistic="t")


@pytest.mark.parametrize(
    ("tool", "change", "group", "gene", "labels"),
    [
        ("Seurat", "avg_log2FC", "cluster", "gene", [0, 1]),
        ("scanpy", "logfoldchanges", "group", "names", ["B cells", "NK"]),
        ("limma", "logFC", "contrast", "gene", ["a-b", "c-b"]),
        ("DESeq2", "log2FoldChange", "versus", "symbol", ["a", "c"]),
    ],
)
def test_comparisons_below_each_other(read, tool, change, group, gene, labels):
    first = pd.DataFrame({gene: GENES} | RESULTS[tool] | {group: labels[0]})
    second = first.assign(**{change: OTHER, group: labels[1]}).iloc[:4:-1]
    long = pd.concat([first, second], ignore_index=True)
    if tool == "Seurat":
        long.index = [*GENES, *(second[gene] + ".1")]
    table = read(long)
    assert list(table.columns) == list(map(str, labels))
    assert_allclose(table.loc[GENES], np.transpose([CHANGE, [np.nan] * 5 + list(OTHER[5:])]))


def test_a_column_of_verdicts_is_no_comparison(read):
    table = pd.DataFrame(RESULTS["DESeq2"], GENES).assign(group=np.where(CHANGE > 0, "up", "down"))
    assert list(read(table).columns) == ["log2FoldChange"]


def test_each_group_may_rank_the_genes_anew(read):
    ranked = [
        pd.DataFrame({"names": GENES, "logfoldchanges": x, "pvals": P}) for x in (CHANGE, OTHER)
    ]
    ranked = [t.sort_values("logfoldchanges", ignore_index=True) for t in ranked]
    wide = pd.concat([t.add_prefix(f"{n}_") for n, t in enumerate(ranked)], axis=1)
    assert_allclose(read(wide).loc[GENES], np.transpose([CHANGE, OTHER]))


def test_counts_beside_results_are_read_on_request(read):
    both = pd.DataFrame(RESULTS["DESeq2"], GENES).join(SAMPLES)
    assert list(read(both).columns) == ["log2FoldChange"]
    assert read(both, samples=True).equals(SAMPLES)


START = np.arange(40) * 1000 + 5
EXTRAS = [
    {"Length": START},
    {"gene_length": START, "effectiveLength": LEVEL, "GC content": P},
    {"hg38.chr": np.arange(40) % 22 + 1, "hg38.start": START, "hg38.end": START + 90},
    {"seqnames": "chr1", "start": START, "end": START + 90, "width": 90, "strand": -1},
    {"txStart": START, "txEnd": START + 90},
    {"start_position": START * 1000},
    {"annot.EntrezGene": START, "NCBI gene ID": START, "tax_id": 9606},
    {"a1.Detection Pval": P, "a2.Detection Pval": P, "a1.BEAD_STDERR": P, "a1.Avg_NBEADS": START},
    {"Detection-a1": P, "ANOVA p-value": P, "q value": P},
    {"a1.p": P, "a1_se": P, "a2.detP": P},
    {"a_mean": LEVEL, "a_SD": P},
    {"AveExpr": LEVEL, "F": LEVEL, "P.Value": P, "adj.P.Val": P},
    {"X": np.arange(40) + 1},
]


@pytest.mark.parametrize("extra", EXTRAS, ids=lambda extra: next(iter(extra)))
def test_other_numbers_are_left_out_by_name(read, extra, caplog):
    for table in (SAMPLES.assign(**extra), pd.DataFrame(extra, GENES).join(SAMPLES)):
        assert read(table).equals(SAMPLES)
    assert next(iter(extra)) in caplog.text


@pytest.mark.parametrize(
    "names",
    [
        "B T F P",
        "p1_B p1_T p2_B p2_T",
        "FC_1 FC_2 HC_1 HC_2",
        "FDR_1 FDR_2 ctl_1 ctl_2",
        "start end mid ctl",
        "WT_SD WT_LD KO_SD KO_LD",
        "CD4_pos CD4_neg GC_1 LEN_1",
        "beta_1 beta_2 alpha_1 alpha_2",
        "total_1 total_2 poly_1 poly_2",
        "total_1 ip_1 ip_2 ip_3",
        "a_logCPM b_logCPM c_logCPM d_logCPM",
        "CHR_1 CHR_2 STAT1_KO STAT_KO",
        "PV_1 SST_1 LR_1 Z_1",
    ],
)
def test_samples_may_be_named_like_statistics(read, names):
    assert list(read(SAMPLES.set_axis(names.split(), axis=1)).columns) == names.split()


def test_features_keep_every_column(saved):
    table = SAMPLES.assign(length=START, pvalue=P)
    assert list(read_features(saved(table.to_csv())).columns) == list(table.columns)


def test_names_beside_the_ids_are_kept(read):
    table = read(SAMPLES.assign(gene_name=["", *GENES[1:].str.lower()]).rename_axis("gene_id"))
    assert table.iloc[:, :2].attrs["gene_names"] == {gene: gene.lower() for gene in GENES[1:]}


GCT = "#1.3\n2\t2\t2\t2\nid\tsymbol\tweight\t1\t2\ndose\tna\tna\t0\t10\nline\tna\tna\tx\ty\n"
GCT += "7157\tTP53\t3\t1.5\t-2\n4609\tMYC\t4\tNA\t0.25\n"


@pytest.mark.parametrize("text", [GCT, GCT.replace("#1.3", "#1.3\t\t\t\t").replace("\n", "\r\n")])
def test_gct_annotations_of_rows_and_samples(saved, text):
    table = read_expression(saved(text))
    assert (list(table.index), list(table.columns)) == (["7157", "4609"], ["1", "2"])
    assert_allclose(table, [[1.5, -2], [np.nan, 0.25]])


def test_a_cut_off_gct_file_is_refused(saved):
    with pytest.raises(InputError, match="less than the 2 rows"):
        read_expression(saved(GCT[: GCT.index("4609")]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["10 µM", "contrôle", "37°C \u2013 Größe"])
def test_excels_encodings(saved, encoding, label):
    path = saved(f"gene\t{label}\r\nTP53\t1.5\r\n".encode(encoding))
    assert read_expression(path).to_dict() == {label: {"TP53": 1.5}}
    assert list(read_table(path).columns) == ["gene", label]
