"""Disease names: their terms, their twins, and the same through every interface."""

import pandas as pd
import pytest

from nca_core import InputError, fit_links
from nca_core.cli import main
from nca_core.config.links import LNCRNA_SOURCES
from nca_core.io.catalogue import fetch
from nca_core.io.results import read_records
from nca_core.links.model import fit_link_data
from nca_core.links.ontology import LABELS, place_diseases, read_ontology
from nca_core.links.sources import lncrnadisease

TERMS = {
    "cancer": [],
    "syndrome": [],
    "lung cancer": ["is_a: T:cancer", "xref: MSH:D008175", "alt_id: T:old"],
    "lung carcinoma": ["is_a: T:lung_cancer", "xref: MSH:D008175"],
    "lung benign neoplasm": ['synonym: "neoplasm of lung" EXACT []'],
    "lung small cell carcinoma": ["is_a: T:lung_carcinoma", 'synonym: "SCLC" EXACT []'],
    "lymphoid leukemia": ["is_a: T:cancer", 'synonym: "blood trouble" RELATED []'],
    "Hodgkin's lymphoma": ["is_a: T:cancer"],
    "type 1 diabetes": [],
}
LINKS = pd.DataFrame(
    [
        *[("A", "Lung Neoplasms"), ("B", "lung cancer"), ("E", "lung cancer"), ("C", "SCLC")],
        *[("D", "relapsed lung cancer"), ("F", "Leukaemias, Lymphoid"), ("A", "frailty")],
    ],
    columns=["lncRNA", "disease"],
)


@pytest.fixture
def obo(tmp_path):
    stanzas = [
        "\n".join(["[Term]", f"id: T:{name.replace(' ', '_')}", f"name: {name}", *more])
        for name, more in TERMS.items()
    ]
    (tmp_path / "terms.obo").write_text("\n\n".join(["ontology: test", *stanzas]) + "\n")
    return tmp_path / "terms.obo"


@pytest.mark.parametrize(
    ("name", "term"),
    [
        ("Leukaemias,\xa0Lymphoid", "lymphoid_leukemia"),
        ("pulmonary small-cell carcinoma", "lung_small_cell_carcinoma"),
        ("sclc", "lung_small_cell_carcinoma"),
        ("Lung Neoplasms", "lung_cancer"),
        ("lung carcinoma", "lung_cancer"),
        ("T:lung_carcinoma", "lung_carcinoma"),
        ("MESH:D008175", "lung_cancer"),
        ("T:old", "lung_cancer"),
        ("Hodgkin lymphoma (disorder)", "Hodgkin's_lymphoma"),
    ],
)
def test_a_name_finds_its_term(obo, name, term):
    matches = place_diseases([name, "lung cancer"], read_ontology(obo)).matches
    assert matches.set_index("name")["id"][name] == f"T:{term}"


@pytest.mark.parametrize(
    "name",
    ["non-Hodgkin lymphoma", "type 2 diabetes", "blood trouble", "Down syndrome", "leukemia", "?"],
)
def test_a_name_that_is_only_alike_is_not_matched(obo, name):
    placed = place_diseases([name], read_ontology(obo))
    assert placed.matches[["id", "matched"]].to_numpy().tolist() == [[name, False]]
    assert placed.ancestors["ancestor"].tolist() == [name]


def test_a_qualified_name_goes_beneath_and_unmatched_twins_are_one(obo):
    names = ["Lung Cancer, Relapsed", "early relapsed lung cancer", "Scars", "scar", "facial scar"]
    placed = place_diseases(names, read_ontology(obo))
    above = placed.ancestors.query("id != ancestor").groupby("id")["ancestor"].agg(set)
    assert above.to_dict() == {
        "Lung Cancer, Relapsed": {"T:lung_cancer", "T:cancer"},
        "early relapsed lung cancer": {"Lung Cancer, Relapsed", "T:lung_cancer", "T:cancer"},
        "facial scar": {"Scars"},
    }
    assert set(placed.matches.query("not matched")["id"]) == {"Scars", "facial scar"}


def test_an_ontology_merges_twins_and_settles_what_follows(obo, caplog):
    model = fit_links(LINKS, column_parents=obo)
    assert set(model.score()) == set(LINKS["disease"]) - {"Lung Neoplasms"}
    assert model.best().query("column_id == 'lung cancer'")["row_id"].tolist() == ["F"]
    assert model.matches.query("not matched")["name"].tolist() == ["frailty"]
    assert "1 of 6 disease names" in caplog.text


def test_own_ids_are_matched_by_their_names_and_twins_share_features(obo):
    names = pd.Series(LINKS["disease"].unique()).rename("d{}".format)
    links = LINKS.assign(disease=LINKS["disease"].map(dict(zip(names, names.index, strict=True))))
    features = pd.DataFrame({"size": [1.0, 3, 5, 6, 7, 8]}, names.index)
    model = fit_links(links, None, features, column_names=names, column_parents=obo)
    merged = fit_links(
        links.replace("d0", "d1"),
        None,
        features.drop("d0").replace(3, 2),
        column_parents=pd.DataFrame([["d2", "d1"], ["d3", "d1"]]),
    )
    pd.testing.assert_frame_equal(model.score(), merged.score())


def test_an_ontology_of_something_else_is_refused(obo):
    with pytest.raises(InputError, match=r"No column of the links .* is an id or a name"):
        fit_links(LINKS.iloc[:, ::-1], column_parents=obo)


@pytest.mark.parametrize("by", ["rank", pytest.param("workflow", marks=pytest.mark.slow)])
def test_every_interface_gives_the_library_s_list(tmp_path, monkeypatch, run_workflow, obo, by):
    monkeypatch.chdir(tmp_path)
    LINKS.to_csv("links.csv", index=False)
    folder = tmp_path / "results/analysis/links/mine"
    if by == "rank":
        assert main(f"rank links.csv --column-parents terms.obo -o {folder}".split()) == 0
    else:
        link_set = {"table": "links.csv", "column_parents": "terms.obo"}
        run_workflow({"seed": 0, "links": {"mine": link_set}})
    model, columns = fit_links(LINKS, column_parents=obo), ["row_id", "column_name", "chance"]
    pd.testing.assert_frame_equal(
        read_records(folder / "candidates.tsv")[columns], model.best()[columns], check_dtype=False
    )
    assert read_records(folder / "matches.tsv")["rule"].tolist() == model.matches["rule"].tolist()
    page = next((tmp_path / "results").rglob("report.html")).read_text("utf-8")
    assert "1 of 6 disease names were not matched" in page
    assert "Well-studied lncRNAs and diseases" in page


@pytest.mark.slow
def test_lncrnadisease_offers_no_known_link_as_new(real_data):
    sources = {name: fetch(name, real_data / "mirror") for name in LNCRNA_SOURCES}
    data = lncrnadisease(sources)
    by_kind = data.matches.groupby("kind")[["records", "matched"]].sum()
    assert by_kind.loc[["lncrna", "record"], "records"].sum() == 10_564
    assert by_kind.loc["lncrna", "matched"] > 1211
    assert by_kind.loc["disease", "matched"] >= 0.9 * 423
    assert set(data.links["row_id"]) == set(data.matches.query("kind == 'lncrna'")["id"])
    assert data.links["references"].str.contains("26252651").sum() > 3000

    labels = pd.read_csv(LABELS, sep="\t")
    titles = read_ontology(sources["disease_ontology"]).terms.set_index("id")["name"]
    assert titles[labels["term"]].tolist() == labels["term_name"].tolist()
    above = data.column_parents.groupby("id")["ancestor"].agg(set)
    assert "DOID:11054" not in above["DOID:3121"], "gallbladder cancer is no bladder cancer"

    offered = pd.concat(fit_link_data(data, "auto", {}, 1).candidates().values())
    implied = data.links.merge(data.column_parents, left_on="column_id", right_on="id")
    assert offered.merge(implied[["row_id"]].assign(column_id=implied["ancestor"])).empty
    pairs = set(zip(offered["row_name"], offered["column_name"], strict=True))
    assert not pairs & {("HULC", "breast cancer"), ("SNHG12", "breast cancer")}
    assert not {column for row, column in pairs if row == "TUG1" and "esophag" in column} & {
        "esophageal squamous cell carcinoma",
        "esophagus squamous cell carcinoma",
    }
