"""Reading a page in a browser, as a person would."""

from urllib.parse import urlencode

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)


def rows_in(place):
    """The rows that a table shows, each by its columns' headings."""
    return place.locator("table").first.evaluate(
        """table => [...table.tBodies[0].rows].map(row => Object.fromEntries(
            [...row.cells].map((cell, at) => [
                table.tHead.rows[0].cells[at].textContent.trim(), cell.innerText.trim()
            ])
        ))"""
    )


def search(place, words):
    place.locator("input[type=search]").first.fill(words)
    return rows_in(place)


def plot_titled(place, words):
    plot = place.locator(".js-plotly-plot", has=place.page.locator(".gtitle", has_text=words))
    expect(plot).to_have_count(1)
    return plot


def traces(place, words):
    """What the chart with these words in its title draws."""
    return plot_titled(place, words).evaluate("plot => plot.data")


def regulator_address(regulator, comparison, question="data", fit="prior/method"):
    entries = {"regulator": regulator, "in": question, "fit": fit, "comparison": comparison}
    return f"#{urlencode(entries)}"


def three_digits(value):
    return float(f"{value:.3g}")
