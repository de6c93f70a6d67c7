"""The report as a reader uses it, on simulated tables."""

import pandas as pd
import pytest
from fit_folders import run_record, simulated_fit

from nca_core.checks import Check
from nca_core.io.catalogue import catalogue
from nca_core.io.output import write_table
from nca_core.report.outputs import Output
from nca_core.report.page import render_report

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)
pytestmark = pytest.mark.slow
WIDTHS = pytest.mark.parametrize("width", [1300, 375], ids=["desktop", "phone"])
MARKUP = ["<img src=x onerror=alert(1)>", "</script><b>x", "<a href='//x'>&amp;", "%{x} $a^$"]


def saved(folder, *fits, outputs=()):
    record = run_record(datasets=["data"] if fits else [])
    page, _ = render_report(folder, record, catalogue().values(), fits=fits, outputs=outputs)
    (folder / "report.html").write_text(page, encoding="utf-8")
    return folder / "report.html"


def names(page):
    return page.locator(".ranking tbody button")


@WIDTHS
def test_search_sort_and_open_a_regulator(tmp_path, visit, width):
    page = visit(saved(tmp_path, simulated_fit(tmp_path)), width)
    assert names(page).all_inner_texts()[:4] == ["TF0", "TF1", "TF28 ±", "TF2"]
    expect(page.locator(".bars .point")).to_have_count(15)
    expect(page.locator(".volcano .point")).to_have_count(29)

    change = page.locator(".ranking th", has_text="Change")
    change.click()
    expect(names(page).first).to_have_text("TF29 ?")
    expect(page.locator(".ranking tbody td").first).to_have_text("")
    change.click()
    expect(names(page).first).to_have_text("TF1")

    page.get_by_placeholder("Find a regulator").fill("absent")
    expect(page.locator(".ranking tbody")).to_contain_text("no measured target")
    page.get_by_placeholder("Find a regulator").fill("tf17")
    expect(names(page)).to_have_text(["TF17"])
    names(page).click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Its own transcript has a log2 ratio of")
    expect(dialog.locator(".scatterlayer .trace").first.locator(".point")).to_have_count(6)
    expect(dialog.get_by_text("curated, binding")).to_have_count(10)
    expect(dialog.locator("a[href^='https://pubmed.ncbi.nlm.nih.gov/']")).to_have_count(50)
    assert dialog.evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")
    dialog.get_by_role("button", name="TF18").click()
    expect(dialog.locator("h2")).to_have_text("TF18")
    dialog.get_by_role("button", name="Close").click()
    expect(dialog).to_be_hidden()


@WIDTHS
def test_a_time_course_has_profiles_and_says_that_it_is_simulated(tmp_path, visit, width):
    made_up = [Check("simulated", True, "It is made up.")]
    fit = simulated_fit(tmp_path, conditions=["A", "B"], times=[1, 2, 4], checks=made_up)
    page = visit(saved(tmp_path, fit), width)
    page.locator(".choice select").select_option(label="B 4h vs control")
    names(page).first.click()
    expect(page.get_by_role("dialog")).to_contain_text("In B 4h vs control it has rank 1.")
    expect(page.get_by_text("hours, evenly spaced")).to_have_count(4)
    expect(page.locator(".gtitle")).to_have_count(7)
    titles = page.locator(".gtitle").all_text_contents()
    assert all("simulated" in title for title in titles)


def test_each_of_200_contrasts_is_in_the_heatmap_and_can_be_opened(tmp_path, visit):
    conditions = [f"drug{n}" for n in range(200)]
    page = visit(saved(tmp_path, simulated_fit(tmp_path, conditions=conditions)))
    expect(page.locator(".overview .yaxislayer-above text")).to_have_count(200)
    assert page.locator(".overview .main-svg").first.bounding_box()["height"] > 200 * 12
    page.get_by_placeholder("Find a comparison").fill("drug199")
    page.get_by_role("button", name="drug199 vs control").click()
    expect(page.locator(".panel .reading:visible")).to_have_attribute("data-comparison", "199")


def test_names_with_markup_stay_text(tmp_path, visit):
    fit = simulated_fit(tmp_path, [*MARKUP, "A", "B"], conditions=MARKUP)
    page = visit(saved(tmp_path, fit))
    assert set(MARKUP) <= set(names(page).all_inner_texts())
    assert {MARKUP[1], MARKUP[2], MARKUP[3]} <= set(
        page.locator(".bars .ytick").all_text_contents()
    )
    for name in MARKUP:
        page.get_by_placeholder("Find a regulator").fill(name)
        expect(names(page)).to_have_text([name])
        names(page).click()
        expect(page.locator("dialog h2")).to_have_text(name)
        page.keyboard.press("Escape")
    expect(page.locator("img, td b, svg a[*|href]")).to_have_count(0)


@WIDTHS
def test_any_published_table_can_be_searched_and_sorted(tmp_path, visit, width):
    table = pd.DataFrame({MARKUP[0]: [f"LINC{n}" for n in range(300)], "score": range(300)})
    table["reason"] = [f"It resembles gene{n}, which has a known link. " * 3 for n in table.index]
    table = table.assign(known=False, references="12345678;a label")
    write_table(table, tmp_path / "candidates.tsv")
    write_table(table[:0], tmp_path / "none.tsv")
    outputs = [
        Output(f"{tmp_path}/candidates.tsv", "results", "Links", "Candidates", ""),
        Output(f"{tmp_path}/none.tsv", "discarded", "Links", "Lost names", ""),
    ]
    page = visit(saved(tmp_path, outputs=outputs), width)
    expect(page.locator("#results th").first).to_have_text(MARKUP[0])
    first = page.locator("#results tbody td").first
    page.locator("#results th", has_text="score").click(click_count=2, delay=50)
    expect(first).to_have_text("LINC299")
    page.get_by_placeholder("Search").fill("linc12")
    expect(first).to_have_text("LINC129")
    page.get_by_placeholder("Find in reason").fill("gene123")
    expect(first).to_have_text("LINC123")
    expect(page.locator("#results td.below")).to_contain_text("It resembles gene123")
    expect(page.locator("#results td a")).to_have_text(["12345678"])
    page.get_by_text("Lost names").click()
    expect(page.locator("#discarded")).to_contain_text("The table has no rows.")
