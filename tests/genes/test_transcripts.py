"""Transcripts and proteins go to their genes, and counts agree with tximport's."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from nca_core import InputError
from nca_core.genes.transcripts import gene_level, read_gene_files, sources_needed
from nca_core.io.tables import read_expression

STORED = Path(__file__).parent / "tximport"
SALMON, MAP = STORED / "*.sf.gz", STORED / "tx2gene.tsv.gz"
PAIRS = pd.read_table(MAP)
SCALED = pd.read_table(STORED / "lengthScaledTPM.tsv.gz", index_col=0)
AS_OTHERS_WRITE = {
    "kallisto": ["target_id", "length", "eff_length", "tpm", "est_counts"],
    "RSEM": ["transcript_id", "length", "effective_length", "TPM", "expected_count"],
}


def rewritten(folder, change):
    for path in STORED.glob("*.sf.gz"):
        change(pd.read_table(path)).to_csv(folder / f"{path.name[:2]}.tsv", sep="\t", index=False)
    return folder / "*.tsv"


def same(table, expected):
    pd.testing.assert_frame_equal(table, expected, rtol=1e-10, check_index_type=False)


@pytest.mark.parametrize(("lengths", "stored"), [(True, "lengthScaledTPM"), (False, "no")])
def test_salmon_against_tximport(lengths, stored):
    table = read_gene_files(SALMON, transcripts=MAP, lengths=lengths)
    same(table, pd.read_table(STORED / f"{stored}.tsv.gz", index_col=0))
    assert table.attrs["scale"] == "counts"
    assert "6 with no gene were left out" in " ".join(table.attrs["notes"])


@pytest.mark.parametrize("program", AS_OTHERS_WRITE)
def test_other_programs_in_any_order_of_rows(tmp_path, program):
    rng = np.random.default_rng(0)
    headings = AS_OTHERS_WRITE[program]
    files = rewritten(
        tmp_path, lambda t: t.set_axis(headings, axis=1).sample(frac=1, random_state=rng)
    )
    same(read_gene_files(files, transcripts=MAP), SCALED)


def test_rsem_names_each_isoforms_gene(tmp_path):
    def change(table):
        genes = table["Name"].map(PAIRS.set_index("tx")["gene"])
        return table.set_axis(AS_OTHERS_WRITE["RSEM"], axis=1).assign(gene_id=genes)

    same(read_gene_files(rewritten(tmp_path, change)), SCALED)


def test_gencode_names_hold_the_gene(tmp_path):
    genes = PAIRS.set_index("tx")["gene"].str.replace("GENE", "ENSG900000000")

    def change(table):
        return table.assign(
            Name=table["Name"] + ("|" + table["Name"].map(genes) + ".4|-|").fillna("")
        )

    files = rewritten(tmp_path, change)
    assert_allclose(read_gene_files(files), SCALED)
    assert sources_needed(tmp_path / "s1.tsv") == []
    assert sources_needed(STORED / "s1.sf.gz") == ["human_transcripts"]


def test_a_switch_to_a_longer_isoform_is_no_change(tmp_path):
    for name, (short, long) in {"a": (1, 0), "b": (0, 1)}.items():
        rows = [("t1", 500, 5e5 * short), ("t2", 2000, 5e5 * long), ("t3", 1000, 5e5)]
        lines = [f"{tx}\t{n}\t{n}\t{tpm}\t{n * tpm / 1e6}\n" for tx, n, tpm in rows]
        (tmp_path / name).write_text(
            "Name\tLength\tEffectiveLength\tTPM\tNumReads\n" + "".join(lines)
        )
    table = read_gene_files(tmp_path / "*", transcripts={"t1": "X", "t2": "X", "t3": "Y"})
    assert_allclose(table.loc["X"] / table.loc["Y"], 1.25)


@pytest.mark.parametrize(
    "saved",
    [
        PAIRS.to_csv(header=False, index=False),
        PAIRS[["gene", "tx"]].to_csv(header=False, index=False, sep="\t"),
        PAIRS.set_axis(["TXNAME", "GENEID"], axis=1).to_csv(),
        PAIRS.set_axis(["a", "b"], axis=1).to_csv(),
        PAIRS.assign(gene_biotype="coding")[["gene_biotype", "tx", "gene"]].to_csv(index=False),
        PAIRS.assign(tx=PAIRS["tx"].str[:15]).to_csv(index=False),
        pd.concat([PAIRS, PAIRS]).to_csv(index=False),
    ],
    ids=["no header", "genes first", "R", "any names", "biotype", "no versions", "repeated"],
)
def test_the_users_table_as_it_comes(tmp_path, saved):
    (tmp_path / "map").write_text(saved)
    same(read_gene_files(SALMON, transcripts=tmp_path / "map"), SCALED)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (PAIRS[:20], "gives no gene for 130 of the 150"),
        (PAIRS[["tx"]], "needs two columns"),
        (pd.concat([PAIRS, PAIRS[:1].assign(gene="X")], ignore_index=True), "more than one gene"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        read_gene_files(SALMON, transcripts=given)


def test_ensembls_table(tmp_path, monkeypatch):
    monkeypatch.setenv("NCA_CACHE", str(tmp_path))
    pinned = pd.DataFrame({"enstxp": PAIRS["tx"].str[:15], "ensgene": PAIRS["gene"]})
    pinned.to_csv(tmp_path / "pinned", index=False)
    same(read_gene_files(SALMON, sources={"human_transcripts": tmp_path / "pinned"}), SCALED)


SYMBOLS = [f"KLF{n // 2}" for n in range(60)]
ENSEMBL = [f"ENSG9{n // 2:010d}" for n in range(60)]
UNIPROT = [f"Q9Y{n:03d}" for n in range(60)]
REFSEQ = [f"NM_{n:06d}.1" for n in range(60)]


def read(folder, columns):
    pd.DataFrame(columns).assign(a=np.arange(60) % 7, b=3).to_csv(folder / "table", index=False)
    return read_expression(folder / "table")


@pytest.mark.parametrize(
    ("columns", "genes"),
    [
        ({"tx": REFSEQ, "gene_id": SYMBOLS}, SYMBOLS),
        ({"isoform": [f"t{n}" for n in range(60)], "gene": SYMBOLS}, SYMBOLS),
        ({"id": REFSEQ, "parent": ENSEMBL, "symbol": SYMBOLS}, ENSEMBL),
        ({"Protein IDs": UNIPROT, "Name": "Some long name", "Gene names": SYMBOLS}, SYMBOLS),
        ({"acc": UNIPROT, "entry": [f"{s}_HUMAN" for s in SYMBOLS], "HUGO": SYMBOLS}, SYMBOLS),
        ({"acc": UNIPROT, "Entrez": np.arange(60.0) + 1}, [str(n + 1) for n in range(60)]),
        ({"acc": UNIPROT, "gene": "protein_coding"}, UNIPROT),
        ({"gene": SYMBOLS, "gene_id": ENSEMBL}, SYMBOLS),
    ],
)
def test_another_column_holds_the_genes(tmp_path, columns, genes):
    table = read(tmp_path, columns)
    result = gene_level(table)
    assert list(result.index) == genes
    assert_allclose(result, table)
    assert list(table.index) == next(iter(columns.values()))


def test_a_doubtful_column_does_not_rename_genes(tmp_path):
    table = read(tmp_path, {"id": ENSEMBL, "alias_symbol": SYMBOLS})
    assert "gene_names" not in table.attrs
    assert gene_level(table) is table


def test_symbols_stay_beside_the_genes_ids(tmp_path):
    table = gene_level(read(tmp_path, {"tx": REFSEQ, "gene_id": ENSEMBL, "gene_name": SYMBOLS}))
    assert table.attrs["gene_names"] == dict(zip(ENSEMBL, SYMBOLS, strict=True))


def test_transcripts_need_genes_unless_the_prior_names_them(tmp_path):
    table = read(tmp_path, {"tx": REFSEQ})
    with pytest.raises(InputError, match=r"rows are transcripts.*`transcripts:`"):
        gene_level(table)
    assert gene_level(table, keep=[pd.Index(REFSEQ[:10])]) is table


@pytest.mark.slow
def test_interferon_raises_stat1_in_macrophages(real_data, monkeypatch):
    monkeypatch.setenv("NCA_MIRROR", str(real_data / "mirror"))
    study = real_data / "studies" / "macrophage_salmon"
    table = read_gene_files(study / "quants" / "*" / "quant.sf.gz")
    sheet = pd.read_csv(study / "coldata.csv", index_col="names")
    share = (table.loc["ENSG00000115415"] / table.sum()).groupby(sheet["condition_name"])
    assert share.min()["IFNg"] > 2 * share.max()["naive"]
