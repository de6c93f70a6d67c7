import json
import shutil

import numpy as np
import pandas as pd
import pytest

import nca_core
from nca_core import InputError
from nca_core.cli import main
from nca_core.genes import tables
from nca_core.genes.recognition import RENAMED
from nca_core.io.platform import read_platform
from nca_core.io.results import read_numbers, read_records

NUMBERS = range(1, 41)
SYMBOLS = ["TP53", "MDM2", "IL6", *(f"ZNF{n}" for n in NUMBERS)]
SPELLINGS = {
    "human Ensembl": [f"ENSG{n:011}" for n in (1, 4, 9, *range(101, 141))],
    "with versions": [f"ENSG{n:011}.{n % 13}" for n in (1, 4, 9, *range(101, 141))],
    "joined": [f"X{n}|ENSG{n:011}.2" for n in (1, 4, 9, *range(101, 141))],
    "numbered": [f"{symbol}|{at}" for at, symbol in enumerate(["P53", *SYMBOLS[1:]])],
    "human Entrez": [7157, 4193, 3569, *(20000 + 7 * n for n in NUMBERS)],
    "former symbols": ["P53", "MDM2", "IL6", *(f"OLD{n}" for n in NUMBERS)],
    "mouse symbols": ["Trp53", "Mdm2", "Il6", *(f"Zfp{n}" for n in NUMBERS)],
    "mouse in capitals": ["TRP53", "MDM2", "IL6", *(f"ZFP{n}" for n in NUMBERS)],
    "mouse Ensembl": [f"ENSMUSG{n:011}" for n in (1, 2, 6, *range(101, 141))],
    "mouse Entrez": [22059, 17246, 16193, *(50000 + 7 * n for n in NUMBERS)],
    "rat symbols": ["Tp53", "Mdm2", "Il6", *(f"Zfx{n}" for n in NUMBERS)],
    "rat Ensembl": [f"ENSRNOG{n:011}" for n in range(43)],
    "zebrafish Ensembl": [f"ENSDARG{n:011}.4" for n in range(43)],
    "zebrafish Entrez": [500_000 + 7 * n for n in range(43)],
    "pig Entrez": [100_500_000 + 7 * n for n in range(43)],
}


def ratios(ids):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(len(ids), 3)), ids, list("abc"))


def prior(targets):
    sources = [f"R{at % 3}" for at in range(len(targets))]
    return pd.DataFrame({"source": sources, "target": list(map(str, targets)), "weight": 1})


def matches(ids, targets, **options):
    """The ids that each target was given, beside the background of SYMBOLS."""
    found = nca_core.fit(ratios([*ids, *SYMBOLS]), prior([*targets, *SYMBOLS]), **options)
    return dict(found.translation.table()[["target", "ids"]].to_numpy())


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_any_spelling_gives_the_result_of_the_priors_own(host, spelling):
    expected = nca_core.fit(ratios(SYMBOLS), prior(SYMBOLS))
    assert not host.asked
    data = ratios(SPELLINGS[spelling])
    found = nca_core.fit(data.sample(frac=1, random_state=1), prior(SYMBOLS))
    pd.testing.assert_frame_equal(found.activities, expected.activities)
    pd.testing.assert_frame_equal(found.strengths, expected.strengths)
    for model in (found.model, expected.model):
        pd.testing.assert_frame_equal(model.apply(data).activities, expected.activities)


@pytest.mark.parametrize(
    "spelling", ["human Ensembl", "human Entrez", "mouse symbols", "rat Ensembl"]
)
def test_results_name_genes_as_the_prior_does(host, spelling):
    network = prior(SPELLINGS[spelling])
    found = nca_core.fit(ratios(SYMBOLS), network)
    assert set(found.strengths["target"]) == set(network["target"])
    expected = nca_core.fit(ratios(SYMBOLS), prior(SYMBOLS))
    pd.testing.assert_frame_equal(found.activities, expected.activities)


def test_ambiguous_names_are_not_guessed(host):
    # SHARED is a synonym of both, and MDM2 is a synonym of CCN2 but a gene's own symbol.
    assert matches(["SHARED"], ["CXCL8", "CCN2"]) == {"CXCL8": "", "CCN2": ""}
    assert matches(["IL8", "ctgf"], ["CXCL8", "CCN2"]) == {"CXCL8": "IL8", "CCN2": "ctgf"}
    assert matches(["JUN"], ["AP1"]) == {"AP1": ""}


def test_a_current_symbol_comes_before_a_synonym_and_newer_symbols_are_known(host):
    assert matches(["MOP3", "ARNTL"], ["BMAL1"]) == {"BMAL1": "ARNTL"}
    assert matches(["MOP3"], ["BMAL1"]) == {"BMAL1": "MOP3"}


def test_ids_of_grch37_and_symbols_without_their_hyphen_are_known(host):
    for spelling in ("NKX21", "NKX2.1"):
        assert matches([spelling], ["NKX2-1"]) == {"NKX2-1": spelling}
    found = nca_core.fit(
        ratios(["ENSG00000077809", *SPELLINGS["human Ensembl"]]), prior(["GTF2I", *SYMBOLS])
    )
    assert found.translation.found.all()


def test_a_mouse_gene_serves_as_one_human_gene_at_most(host):
    ids = ["Ins1", "Ins2", "Hba-a1", *SPELLINGS["mouse symbols"]]
    found = nca_core.fit(ratios(ids), prior(["INS", "HBA1", "HBA2", *SYMBOLS]))
    table = found.translation.table().set_index("target")["ids"]
    assert table[["INS", "HBA1", "HBA2", "TP53"]].tolist() == ["Ins2", "", "", "Trp53"]
    assert "95.7% of the prior's 46 edges (91.3% by translation from mouse" in found.notes[0]
    assert "4.3% are lost, for want of HBA1, HBA2" in found.notes[0]


def test_ratios_of_one_gene_are_averaged(host):
    data = ratios(["ENSG00000000002", "ENSG00000000012", *SPELLINGS["human Ensembl"]])
    by_hand = data.set_axis(["CXCL8", "CXCL8", *SYMBOLS]).groupby(level=0).mean()
    network = prior(["CXCL8", *SYMBOLS])
    found, expected = (nca_core.fit(table, network).activities for table in (data, by_hand))
    pd.testing.assert_frame_equal(found, expected)


def test_a_prior_with_two_names_for_a_gene_keeps_the_edges_of_both(host):
    extra = pd.DataFrame({"source": ["R0", "R0", "R1"], "target": ["CXCL8", "IL8", "IL8"]})
    network = pd.concat([prior(SYMBOLS), extra]).assign(references=lambda edges: edges["source"])
    found = nca_core.fit(ratios(["CXCL8", *SYMBOLS]), network)
    assert found.strengths.query("target == 'CXCL8'")["source"].tolist() == ["R0", "R1"]
    assert found.drivers().eval("references == regulator").all()


def test_a_regulators_own_transcript_is_known_under_any_name(host):
    network = prior(SYMBOLS).replace({"source": {"R0": "TP53"}})
    data = ratios(SPELLINGS["mouse Ensembl"]).assign(d=0.1)
    sheet = pd.DataFrame({"sample": list("abcd"), "condition": list("xxyy")})
    found = nca_core.fit(data, network, samples=sheet, control="y", ratios=True)
    assert found.strengths.query("source == target").empty
    change = found.contrasts.set_index("regulator")["own_change"]["TP53"]
    assert change == pytest.approx(data.iloc[0] @ [0.5, 0.5, -0.5, -0.5])


@pytest.mark.parametrize(
    ("ids", "targets"),
    [
        ([f"YAL{n:03}W" for n in range(60)] + ["CDC2", "GAL4"], ["CDC28", "YAL001W", "YAL002W"]),
        ([f"b{n:04}" for n in range(60)], ["b0001", "b0002", "b9999"]),
        (["thrL", "lacZ", "bax", "soxR", "fosB"], ["lacZ", "soxR", "araC"]),
        ([f"SIMG{n}" for n in range(60)], [f"SIMG{n}" for n in range(30, 90)]),
        (range(1, 60), range(30, 90)),
        (SPELLINGS["with versions"], [*SPELLINGS["human Ensembl"][:20], "ENSG00000099999"]),
        (["CXCL8", "CCN2", "MTOR", *SYMBOLS], ["CXCL8", "CCN2", "MTOR", "JUN", "TP53"]),
    ],
)
def test_ids_that_match_stay_offline(host, ids, targets):
    found = nca_core.fit(ratios(list(ids)), prior(targets))
    assert found.translation.found.any()
    assert not host.asked
    assert not found.translation.tables


def test_cached_tables_change_no_result_but_a_stated_species_does(host):
    current = ["CXCL8", "CCN2", "MTOR", *(f"G{n}" for n in range(20))]
    arguments = (["MOP3", *current], ["BMAL1", *current[:3]])
    assert matches(*arguments) == {"BMAL1": ""}
    assert matches(*arguments, species="Homo sapiens") == {"BMAL1": "MOP3"}
    assert matches(*arguments) == {"BMAL1": ""}


def test_tables_are_downloaded_once(host):
    for _ in range(2):
        nca_core.fit(ratios(SPELLINGS["human Entrez"]), prior(SYMBOLS))
        tables._table_of.cache_clear()
    assert len(host.asked) == 2


def test_without_the_tables_symbols_warn_and_other_ids_stop(host, caplog):
    shutil.rmtree(host.folder)
    for _ in range(2):
        found = nca_core.fit(ratios(SPELLINGS["mouse symbols"]), prior(SYMBOLS))
    assert len(host.asked) == 2
    assert not found.translation.check().ok
    assert "could not be downloaded" in caplog.text
    for ids, species in (("mouse symbols", "mouse"), ("human Ensembl", None)):
        with pytest.raises(InputError, match=r"(?s)gene tables are needed.*NCA_MIRROR"):
            nca_core.fit(ratios(SPELLINGS[ids]), prior(SYMBOLS), species=species)


def test_row_numbers_are_not_taken_for_entrez_ids(host):
    for ids in (range(20000, 20300), range(20007, 20300, 14)[:3], range(20000, 20300, 2)):
        with pytest.raises(InputError, match="another type of id"):
            nca_core.fit(ratios([*ids, *range(1, 9)]), prior(SYMBOLS))


def test_other_species_go_through_the_users_table(host, tmp_path):
    ids = [f"ENSORLG{n:011}" for n in range(len(SYMBOLS))]
    table = pd.DataFrame({"id": ids, "symbol": SYMBOLS})
    table.to_csv(tmp_path / "fish.csv", index=False)
    expected = nca_core.fit(ratios(SYMBOLS), prior(SYMBOLS)).scores
    for annotation in (table, tmp_path / "fish.csv", dict(table.to_numpy())):
        found = nca_core.fit(ratios([*ids, "unlisted"]), prior(SYMBOLS), annotation=annotation)
        pd.testing.assert_frame_equal(found.scores, expected)
    twice = pd.concat([table, table[:1].assign(symbol="MDM2")])
    found = nca_core.fit(ratios(ids), prior(SYMBOLS), annotation=twice, species="medaka")
    assert found.translation.table().query("outcome == 'lost'")["target"].tolist() == ["TP53"]
    with pytest.raises(InputError, match="give an `annotation`"):
        nca_core.fit(ratios(ids), prior(SYMBOLS))


def test_names_beside_the_ids_serve_only_if_they_match_better(host, tmp_path):
    ids = SPELLINGS["human Ensembl"]
    data = ratios(ids).rename_axis("gene_id")
    data.insert(0, "gene_name", SYMBOLS)
    data.to_csv(tmp_path / "ratios.tsv", sep="\t")
    expression = nca_core.read_expression(tmp_path / "ratios.tsv")
    for targets in (SYMBOLS, ids):
        assert set(nca_core.fit(expression, prior(targets)).strengths["target"]) == set(targets)
    assert not host.asked


def test_the_command_reports_the_translation_and_its_tables(host, tmp_path, capsys):
    ratios(SPELLINGS["mouse Entrez"]).rename_axis("id").to_csv(tmp_path / "ratios.csv")
    prior(["INS", *SYMBOLS]).to_csv(tmp_path / "prior.csv", index=False)
    files = [str(tmp_path / name) for name in ("ratios.csv", "prior.csv")]
    assert main(["fit", *files, "-o", str(tmp_path / "out")]) == 0
    assert "from mouse Entrez ids to human symbols); 2.3% are lost" in capsys.readouterr().out
    table = read_records(tmp_path / "out/translation.tsv").set_index("target")
    assert table["outcome"][["INS", "TP53"]].tolist() == ["lost", "translated"]
    record = json.loads((tmp_path / "out/provenance.json").read_text())
    assert record["gene_tables"] == tables.checksums("mouse")


@pytest.mark.slow
def test_the_workflow_sums_the_counts_of_a_gene(host, run_workflow, tmp_path):
    ids = ["ENSG00000000002.1", "ENSG00000000012.4", *SPELLINGS["with versions"]]
    draws = np.random.default_rng(0).poisson(np.geomspace(200, 2000, len(ids)), (4, len(ids)))
    counts = pd.DataFrame(draws.T, ids, list("abcd"))
    counts.iloc[0, 2:] *= 9
    counts.rename_axis("id").to_csv(tmp_path / "ids.csv")
    by_hand = counts.set_axis(["CXCL8", "CXCL8", *SYMBOLS]).groupby(level=0).sum()
    by_hand.rename_axis("id").to_csv(tmp_path / "symbols.csv")
    (tmp_path / "sheet.csv").write_text("sample,condition\na,x\nb,x\nc,y\nd,y\n")
    prior(["IL8", *SYMBOLS]).to_csv(tmp_path / "prior.csv", index=False)
    design = {"samples": "sheet.csv", "control": "x"}
    config = {
        "sources": {name: str(path) for name, path in host.files.items()},
        "datasets": {name: {"table": f"{name}.csv", **design} for name in ("ids", "symbols")},
        "priors": {"own": {"table": "prior.csv"}},
    }
    fits = [f"results/analysis/{name}/own/anchored" for name in config["datasets"]]
    run_workflow(config, *(f"{fit}/activities.tsv" for fit in fits))
    found, expected = (read_numbers(tmp_path / fit / "activities.tsv") for fit in fits)
    pd.testing.assert_frame_equal(found, expected)
    assert "IL8" in read_records(tmp_path / fits[0] / "strengths.tsv")["target"].tolist()
    assert "100.0% of the prior's 44 edges" in (tmp_path / fits[0] / "checks.tsv").read_text()
    assert not host.asked


@pytest.mark.slow
def test_real_old_symbols_and_mouse_genes(real_data, monkeypatch):
    monkeypatch.setenv("NCA_MIRROR", str(real_data / "mirror"))
    old, new = (
        tables.look_up(pd.Index(names), "human").gene for names in zip(*RENAMED, strict=True)
    )
    assert [pair for pair, a, b in zip(RENAMED, old, new, strict=True) if a != b or a < 0] == []
    network = nca_core.load_prior("collectri")
    symbols = read_platform(real_data / "mirror/GPL96.txt.gz").drop_duplicates()
    old = nca_core.fit(ratios(symbols[symbols != ""].tolist()), network).translation.table()
    assert (old["outcome"] == "translated").sum() >= 240
    counts = nca_core.read_expression(real_data / "studies/p53_mouse/BcellGSE71176_p53.csv")
    mouse = nca_core.fit(ratios(counts.index), network).translation.table()
    assert mouse.set_index("target")["ids"]["TP53"] == "ENSMUSG00000059552"
