"""The report, the notebook's view and the figures of a fit made in Python, on simulated counts."""

import re

import numpy as np
import pandas as pd
import pytest

import nca_core
from nca_core.errors import InputError
from nca_core.report import run
from nca_core.report.single import summary_of

GENES = [f"G{n}" for n in range(600)]
NETWORK = pd.DataFrame(
    {"source": [f"<TF{n // 30}>" for n in range(600)], "target": GENES, "weight": 1}
)


@pytest.fixture(scope="module")
def fit():
    rng, is_treated = np.random.default_rng(0), np.arange(8) >= 4
    means = rng.uniform(200, 2000, (600, 1)) * rng.lognormal(0, 0.1, (600, 8))
    means[:30, is_treated] *= 3
    counts = pd.DataFrame(rng.poisson(means), GENES, [f"S{n}" for n in range(8)])
    sheet = pd.DataFrame({"sample": counts.columns, "condition": np.repeat(["control", "drug"], 4)})
    return nca_core.fit(counts, NETWORK, samples=sheet, control="control")


def test_the_report_counts_the_samples_and_has_methods_fit_to_paste(fit, tmp_path):
    fit.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "In drug vs control, the lead is &lt;TF0&gt; (up)." in page
    assert "20 of the prior&#39;s 20 regulators were fitted to 8 samples." in page
    paragraph = re.search('class="paragraph">(.*?)</p>', page)[1]
    for words in ("had 8 samples", "median of ratios", "log2(count + 1)", "moderated t-test"):
        assert words in paragraph
    # A colon is what a step without a wording leaves.
    assert not re.search(r"\. [A-Z]\w+( \w+)?: |\b1 \w+s\b", paragraph)
    assert "  drug vs control: up <TF0> (1 at FDR < 0.05)" in summary_of(fit)


def test_a_notebook_shows_the_leads_and_a_chart_without_a_script(fit):
    view = fit._repr_html_()
    assert "&lt;TF0&gt;" in view and "<TF0>" not in view and "<script" not in view
    assert "data:image/png" in view


def test_figures_are_of_the_regulator_asked_for_and_show_in_a_notebook(fit):
    figure = fit.plot("targets", "<tf3>", "drug")
    assert figure.get_suptitle().startswith("Targets of <TF3> in drug vs control")
    assert figure._repr_png_().startswith(b"\x89PNG")
    for wrong in [("pie",), ("targets", "TP53"), ("targets", (), "placebo"), ("markers",)]:
        with pytest.raises(InputError):
            fit.plot(*wrong)


def test_a_crowd_of_samples_is_summed_up_and_not_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "MOST_COMPARISONS", 10)
    ratios = np.random.default_rng(0).normal(size=(600, 30))
    ratios[60:90] += np.linspace(-3, 3, 30)
    fit = nca_core.fit(pd.DataFrame(ratios, GENES).add_prefix("S"), NETWORK)
    page = fit.report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert "over 30 samples" in page and 'class="question"' not in page
    assert "anchored: <TF2>, " in summary_of(fit) and "most: &lt;TF2&gt;" in fit._repr_html_()
