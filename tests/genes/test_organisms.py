"""Vertebrates beyond human and mouse, microbes, and the organisms that have no table."""

import numpy as np
import pandas as pd
import pytest

import nca_core
from nca_core import InputError
from nca_core.activity.alignment import named
from nca_core.activity.measured import as_measured
from nca_core.genes.options import GeneIds
from nca_core.genes.recognition import recognise
from nca_core.network.prior import as_prior

HUMAN = ["TP53", "MDM2", "IL6", *(f"ZNF{n}" for n in range(1, 41))]
FISH = ["tp53", "mdm2", "il6", *(f"zfx{n}" for n in range(1, 41))]
FLY = ["p53", "Myc", "Egfr", "Stat92E", "Mdm2", *(f"CG{1000 + n}" for n in range(38))]
YEAST = ["HSF1", "CCR4", "MDM2", "MDM20", *(f"YAL{n:03}W" for n in range(8))]
YEAST += [f"ABC{n}" for n in range(30)]


def ratios(ids):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(len(ids), 2)), ids, list("ab"))


def prior(targets):
    sources = [f"R{at % 3}" for at in range(len(targets))]
    return pd.DataFrame({"source": sources, "target": targets, "weight": 1})


def translation(ids, targets, **stated):
    return named(as_measured(ratios(ids)), as_prior(prior(targets)), **stated).translation


def ids_of(found):
    return dict(found.table()[["target", "ids"]].to_numpy())


@pytest.mark.parametrize(
    ("ids", "kind"),
    [
        (["Tp53", "Il6", "Mdm2"], "rat symbols"),
        (["Trp53", "Il6", "Mdm2"], "mouse symbols"),
        (["tp53", "il6", "vegfaa"], "zebrafish symbols"),
        (["tp53", "il6", "vegfa"], "symbols"),
        (["ENSGALG00010000434"], "chicken Ensembl ids"),
        (["ENSOARG00020000434"], "Ensembl ids"),
        (YEAST, "yeast symbols"),
        (["HSP104", "SSA1", "TDH3", "CCR4", "MDM20"], "yeast symbols"),
        (["YAL001C", "YAL002W", "15S_rRNA"], "yeast systematic names"),
        (["b0001", "b4403"], "E. coli systematic names"),
        (FLY[:8], "fly symbols"),
        (["AT1G01010", "AT5G01020", "CCR1"], "arabidopsis systematic names"),
        (["WBGene00000767", "WBGene00000768"], "worm systematic names"),
    ],
)
def test_ids_show_their_species(ids, kind):
    assert str(recognise(pd.Index(ids, dtype=object))) == kind


@pytest.mark.parametrize(
    ("given", "meant"),
    [("Rattus norvegicus", "rat"), ("E. coli", "ecoli"), ("S_cerevisiae", "yeast"), ("Elk", "elk")],
)
def test_a_species_may_be_stated_by_any_usual_name(given, meant):
    assert GeneIds(species=given).species == meant


def test_paralogues_of_like_support_both_serve_and_a_tie_serves_as_neither(host):
    ids = ["insa", "insb", "insl", "hbaa", *FISH]
    found = translation(ids, ["INS", "HBA1", *HUMAN], species="Danio rerio")
    assert (ids_of(found)["INS"], ids_of(found)["HBA1"]) == ("insa;insb", "")
    assert found.surviving == pytest.approx(44 / 45)
    assert found.check().ok


def test_a_poor_share_is_not_ok_and_the_fit_warns_of_it(host, caplog):
    found = nca_core.fit(ratios(FISH[:18]), prior(HUMAN), species="zebrafish")
    assert not found.translation.check().ok
    assert found.translation.surviving == 1
    assert "41.9% of the prior's 43 edges" in caplog.text


def test_human_and_mouse_never_ask_for_the_other_vertebrates(host):
    for ids in (["Trp53", "Mdm2", "Il6"], [22059, 17246, 16193], [7157, 4193, 3569]):
        assert translation(ids, HUMAN).found.sum() == 3
    assert not any("babelgene" in path for path in host.asked)


@pytest.mark.parametrize(
    ("ids", "stated", "advice"),
    [
        (FLY, None, "a prior of its own"),
        (["mdm2", "znf1", "znf2", *(f"abc{n}" for n in range(1000))], None, "a prior of its own"),
        (YEAST, None, "the prior `yeast`"),
        (HUMAN[1:], "drosophila", "a prior of its own"),
        (["tp53", "mdm2", *(f"LOC{n}" for n in range(50))], "medaka", "a prior of its own"),
    ],
)
def test_a_human_prior_on_another_organism_is_refused_with_advice(host, ids, stated, advice):
    with pytest.raises(InputError, match=f"{advice}, or give `orthologues`"):
        translation(ids, HUMAN, species=stated)
    assert not host.asked


def test_a_yeast_prior_on_human_data_is_refused(host):
    with pytest.raises(InputError, match="the prior has yeast symbols"):
        translation(HUMAN, YEAST)


def test_an_organisms_own_prior_needs_no_table(host):
    assert translation(FLY, [*FLY[:30], "CG9999"], species="fly").found.sum() == 30
    assert translation(HUMAN[1:], HUMAN, species="sheep").found.sum() == 42
    assert not host.asked


def test_own_orthologues_in_any_layout_give_the_result_of_the_priors_names(host, tmp_path):
    table = pd.DataFrame({"Gene name": FLY, "Human gene name": HUMAN})
    biomart = table.assign(**{"Homology type": "one2one", "Confidence": 1}).iloc[:, ::-1]
    biomart.to_csv(tmp_path / "biomart.csv", index=False)
    table.to_csv(tmp_path / "bare.tsv", sep="\t", index=False, header=False)
    expected = named(as_measured(ratios(HUMAN)), as_prior(prior(HUMAN)))
    for given in (table, dict(table.to_numpy()), tmp_path / "biomart.csv", tmp_path / "bare.tsv"):
        found = named(as_measured(ratios(FLY)), as_prior(prior(HUMAN)), "fly", orthologues=given)
        assert found.genes.equals(expected.genes)
    assert not host.asked


def test_a_gene_without_one_orthologue_is_background_and_never_matches_by_spelling(host):
    table = pd.DataFrame({"fly": [*FLY, "p53"], "human": [*HUMAN, "IL6"]})
    table = table[~table["human"].isin(["MDM2", "ZNF2"])]
    found = translation(FLY, HUMAN, orthologues=table)
    assert set(found.targets[~found.found]) == {"TP53", "MDM2", "ZNF2"}
    assert found.names.nunique() == len(FLY)


def test_an_annotation_may_lead_from_a_stated_organism_straight_to_human_genes(host):
    annotation = dict(zip(FLY[1:], HUMAN[1:], strict=True))
    found = nca_core.fit(ratios(FLY), prior(HUMAN), species="fly", annotation=annotation)
    assert found.translation.found.sum() == 42


def test_orthologues_of_other_genes_are_refused_by_name(tmp_path):
    (tmp_path / "worm.csv").write_text("worm,human\ncep-1,TP53\n")
    with pytest.raises(InputError, match=r"worm.csv has none of the data's genes, such as p53"):
        translation(FLY, HUMAN, orthologues=tmp_path / "worm.csv")


def test_yeasts_sources_merge_under_standard_names_which_systematic_ones_find(host):
    names = ["HSF1", "SSA1", "HSP104", "TDH3", "", "MSN2"]
    orfs = [f"YAL00{n}W" for n in range(6)]
    rows = (f'S{n}\tORF\tVerified\t{orfs[n]}\t{names[n]}\t\t5" end\n' for n in range(6))
    host.serve("yeast_genes", "".join(rows).encode())
    host.serve("yeastract", "".join(["id\tYAL000W\n", *(f"{o}\t1\n" for o in orfs[1:5])]).encode())
    host.serve("yeast_gold", b"id\tYAL000W\tYAL005W\nYAL001W\t1\t0\nYAL003W\t-1\t1\n")
    network = nca_core.load_prior("yeast")
    edges = network[network["source"] == "HSF1"].set_index("target")
    assert edges["weight"].fillna(0).to_dict() == {"HSP104": 0, "SSA1": 1, "TDH3": -1, orfs[4]: 0}
    assert edges["confidence"]["SSA1"] > edges["confidence"]["HSP104"]
    assert edges["evidence"]["SSA1"] == "YEASTRACT;gold standard"
    standard = [name or orf for name, orf in zip(names, orfs, strict=True)]
    found, expected = (nca_core.fit(ratios(ids), network).scores for ids in (orfs, standard))
    pd.testing.assert_frame_equal(found, expected)


def test_ecoli_has_one_name_for_each_b_number(host):
    host.serve(
        "ecoli",
        b"regulator,gene_name,gene_id,effect,evidence,source\n"
        b"OmpR,ompF,b0929,-,1.0,RegulonDB_TF\nOmpR,ompC,b2215,+,0.0,RegulonDB_TF\n"
        b"OmpR,yiaJ,b3574,?,0.0,Gao2021\nCrp,plaR,b3574,,,Ecocyc\nCrp,malE,b4034,+,2.0,X\n",
    )
    network = nca_core.load_prior("ecoli")
    assert network["target"].tolist() == ["malE", "plaR", "ompC", "ompF", "plaR"]
    assert network["weight"].fillna(0).tolist() == [1, 0, 1, -1, 0]
    spellings = ["b0929", "b2215", "b3574", "b4034"], ["ompF", "ompC", "plaR", "malE"]
    pd.testing.assert_frame_equal(*(nca_core.fit(ratios(i), network).scores for i in spellings))
