"""The page of a link set, in a browser, against the tables of the same run."""

import re

import numpy as np
import pandas as pd
import pytest

from nca_core import fit_links
from nca_core.cli import main
from nca_core.io.results import read_texts
from nca_core.links.simulation import simulate_links

MARKUP = "<img src=x onerror=alert(1)> & </script>"
ROWS = {"simulated_row_1": "MALAT1", "simulated_row_2": MARKUP, "simulated_row_3": "MALAT10"}
COLUMNS = {
    "simulated_column_1": "breast cancer",
    "simulated_column_2": "triple negative breast cancer",
}
SIMULATED = simulate_links(0, (90, 48), 600, (8, 8), 4).links
LINKS = pd.DataFrame(
    {
        "lncRNA": SIMULATED["row_id"].replace(ROWS),
        "disease": SIMULATED["column_id"].replace(COLUMNS),
        "pubmed": (1000 + np.random.default_rng(0).permutation(len(SIMULATED))).astype(str),
    }
)
LINKS.loc[LINKS["lncRNA"].eq("MALAT1").idxmax(), "pubmed"] += ";9001;9002;9003;9004;9005;9006"


@pytest.fixture(scope="module")
def ranked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("links")
    LINKS.to_csv(folder / "links.csv", index=False)
    (folder / "names.csv").write_text("id,name\nMALAT1,MALAT1\nMALAT1,NEAT2\n")
    (folder / "parents.csv").write_text(
        "term,parent\ntriple negative breast cancer,breast cancer\n"
    )
    files = f"--row-names {folder}/names.csv --column-parents {folder}/parents.csv"
    assert main(f"rank {folder}/links.csv --references pubmed {files} -o {folder}/out".split()) == 0
    return folder / "out"


def cells(page, part):
    """Of all the table's rows."""
    if (length := page.locator(f"{part} .dt-length select")).count():
        length.select_option("1000")
    texts = "lines => lines.map(line => [...line.cells].map(cell => cell.textContent))"
    return page.locator(f"{part} tbody tr").evaluate_all(texts)


def search(page, text):
    page.get_by_placeholder("Find an lncRNA or a disease").fill(text)
    return page.locator(".entity").evaluate("heading => heading.firstChild.textContent")


def assert_same(shown, table, names):
    assert [line[1:-2] for line in shown] == table[names].to_numpy().tolist()
    percents = [float(line[-2].strip("<>%")) for line in shown]
    assert percents == pytest.approx(100 * table["chance"].astype(float).clip(0.01), abs=0.51)
    for line, reason, follows in zip(
        shown, table["reason"], table["follows_from"].fillna(""), strict=True
    ):
        cited = re.findall(r"(?:to|and|:) ((?:(?! and | to |: )[^\[\]])+ \[\d+\])", reason)
        assert all(each in line[-1] for each in cited)
        assert (
            line[-1].count("[") == reason.count("[") + bool(follows) == len(cited) + bool(follows)
        )
        assert follows.removeprefix("broader: ") in line[-1]


def test_the_page_opens_on_the_best_pairs_and_its_back_test(ranked, visit):
    page = visit(ranked / "report.html")
    assert page.locator("#results input").count() == 1
    assert_same(
        cells(page, ".candidates"), read_texts(ranked / "candidates.tsv"), ["row_id", "column_id"]
    )
    cuts = read_texts(ranked / "back_test.tsv")
    assert len(cuts) == 3
    assert [[line[0], *line[2:]] for line in cells(page, ".back-test")] == [
        [cut.cut, f"{cut.confirmed} of 200", f"{float(cut.expected):.0f}", cut.by_popularity]
        for cut in cuts.itertuples()
    ]
    text = page.locator("#results").inner_text()
    assert "about what gets published" in text
    assert "papers in a reason are about the neighbours" in text
    assert not re.search(r"\b(row|column)s?\b", text)


@pytest.mark.parametrize(("query", "width"), [("NEAT2", 1300), (" malat-1", 390)])
def test_one_search_shows_an_lncrna_s_known_links_and_candidates(ranked, visit, query, width):
    page = visit(ranked / "report.html", width)
    assert search(page, query) == "MALAT1"
    cells(page, ".known")
    page.get_by_role("button", name="and 2 more").click()
    own = LINKS.query("lncRNA == 'MALAT1'")
    assert {name: set(papers.split()) for name, papers in cells(page, ".known")} == {
        link.disease: set(link.pubmed.split(";")) for link in own.itertuples()
    }
    assert page.locator(".known a[href='https://pubmed.ncbi.nlm.nih.gov/9001/']").count() == 1
    table = read_texts(ranked / "candidates_by_row.tsv").query("row_id == 'MALAT1'")
    assert len(table) == 20
    assert_same(cells(page, ".candidates"), table, ["column_id"])


def test_one_search_shows_a_disease_and_not_its_subtype(ranked, visit):
    page = visit(ranked / "report.html")
    assert search(page, "Breast Cancer") == "breast cancer"
    own, narrower = (set(LINKS["lncRNA"][LINKS["disease"] == each]) for each in COLUMNS.values())
    through = {f"{name} through triple negative breast cancer" for name in narrower - own}
    assert through
    assert {line[0] for line in cells(page, ".known")} == own | through
    table = read_texts(ranked / "candidates_by_column.tsv").query("column_id == 'breast cancer'")
    assert_same(cells(page, ".candidates"), table, ["row_id"])
    page.locator(".others a").click()
    assert page.locator(".entity").inner_text().startswith("triple negative")
    page.go_back()
    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert page.locator(".entity").inner_text().startswith("breast cancer")


def test_names_stay_text_and_a_miss_says_so(ranked, visit):
    page = visit(ranked / "report.html", 390)
    assert search(page, MARKUP) == MARKUP
    assert search(page, "canc tripl") == "triple negative breast cancer"
    assert "Nothing is called exactly" in page.locator(".link-answer .alert").inner_text()
    for query in ("<b>nothing", "(["):
        page.locator(".link-search input").fill(query)
        assert page.locator(".link-answer").inner_text().endswith(f"is called “{query}”.")


def test_a_page_from_python_says_what_it_lacks(tmp_path, monkeypatch, visit):
    monkeypatch.setattr("nca_core.links.lookup.MOST_CANDIDATES", 200)
    page = visit(fit_links(LINKS, method="ease").report(tmp_path / "page.html"))
    assert "not tested on later papers" in page.locator(".link-trust").inner_text()
    assert "Chance" not in page.locator("#results").inner_text()
    counts = LINKS["lncRNA"].value_counts()
    search(page, counts.index[0])
    assert len(cells(page, ".candidates")) == 20
    search(page, counts.index[-1])
    assert "candidates_by_row.tsv" in page.locator(".link-answer .alert").inner_text()
    assert len(cells(page, ".known")) == counts.iloc[-1]
