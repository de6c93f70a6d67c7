"""Pages of public studies, in a browser, against the tables of their fits."""

import pytest
from page_reading import expect, plot_titled, regulator_address, rows_in, search

import nca_core

pytestmark = pytest.mark.slow
FIT = {"question": "study", "fit": "collectri/anchored"}


@pytest.fixture
def prior(real_data, monkeypatch):
    monkeypatch.setenv("NCA_MIRROR", str(real_data / "mirror"))
    return nca_core.load_prior("collectri")


def test_airway_has_every_target_and_all_its_samples(real_data, prior, tmp_path, visit):
    counts, sheet = (real_data / f"mirror/airway_{name}.csv" for name in ("rawcounts", "metadata"))
    design = {"condition": "dex", "control": "control", "adjust": ["celltype"]}
    fit = nca_core.fit(counts, prior, samples=sheet, **design)
    address = regulator_address("NR3C1", "treated vs control", **FIT)
    page = visit(fit.report(tmp_path / "report.html"), address=address)
    [row] = search(page.locator("dialog .targets"), "SGK1")
    assert float(row["Log2 change"]) == round(fit.target_changes.loc["SGK1"].item(), 2)
    expect(page.locator("#quality")).to_contain_text("were fitted to 8 samples")


def test_smad3_peaks_when_its_change_is_largest(real_data, prior, tmp_path, visit):
    folder = real_data / "tables/tgfb_time_course"
    design = {"samples": folder / "samples.tsv", "control": "time 0", "scale": "log10"}
    fit = nca_core.fit(folder / "expression_log10.tsv.gz", prior, **design)
    own = fit.contrasts.query("regulator == 'SMAD3'").set_index("time")
    [row] = search(visit(fit.report(tmp_path / "report.html")).locator(".course"), "SMAD3")
    assert float(row["Peak (h)"]) == own["difference"].abs().idxmax() == 24
    assert float(row["First (h)"]) == own.index[own["fdr"] < 0.05].min()


def test_a_mouse_study_is_searched_by_its_own_symbols(real_data, prior, tmp_path, visit):
    folder = real_data / "studies/p53_mouse"
    design = {"condition": ["genotype", "treatment"], "control": "wt_mock"}
    fit = nca_core.fit(
        folder / "BcellGSE71176_p53.csv", prior, samples=folder / "samples.tsv", **design
    )
    rows = search(visit(fit.report(tmp_path / "report.html")).locator(".ranking"), "Trp53")
    assert "TP53 (Trp53)" in [row["Regulator"] for row in rows]


def test_cells_have_their_genes_counted_and_markers_of_their_own(real_data, prior, tmp_path, visit):
    columns = {"sample": "sample_id", "type": "cluster_id", "condition": "group_id"}
    path = real_data / "studies/interferon_cells/cells.h5ad"
    fit = nca_core.fit_cells(path, prior, **columns, control="ctrl")
    fit.report(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    title = plot_titled(page.locator("#quality"), "Principal").locator(".gtitle").text_content()
    assert 1000 < int(title.split(" of the ")[1].split()[0].replace(",", "")) <= 1267
    [row, *_] = rows_in(page.locator(".question").last.locator(".overview"))
    leads = fit.markers.query("cell_type == 'B cells' and lead")["regulator"]
    assert row["Comparison"].startswith("B cells") and len(leads)
    assert all(name in row["Leading regulators"] for name in leads)
