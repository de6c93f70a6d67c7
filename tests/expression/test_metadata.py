"""Sheets from metadata, with the patterns of config/paper.yaml on made-up titles for GSE13009."""

from pathlib import Path

import pandas as pd
import pytest
import yaml

from nca_core import InputError
from nca_core.config.datasets import Dataset
from nca_core.expression.design_options import SamplePatterns
from nca_core.expression.metadata import draw_sheet, require_no_problems
from nca_core.expression.options import Simulation
from nca_core.pipeline.dataset import prepare_dataset
from nca_core.studies.simulated_series import simulate_series
from nca_core.times import to_hours

MINUTES = [10, 15, 20, 30, 45, 60, 90, 120, 180, 240, 360, 480, 720, 1440, 2160, 2880, 4320]
ARRAYS = [(ligand, time, n) for ligand in ("EGF", "HRG") for time in MINUTES for n in (1, 2)]
ACCESSIONS = [f"GSM{number}" for number in range(325937, 326006)]
LONG_NAMES = {"EGF": "epidermal growth factor", "HRG": "Heregulin"}


def read_dataset(settings, path, folder):
    own = settings.model_copy(update={"collapse": "none"})
    return prepare_dataset(own, {"expression": str(path)}, folder).samples


@pytest.fixture(scope="module")
def gse13009():
    config = yaml.safe_load((Path(__file__).parents[2] / "config/paper.yaml").read_text())
    return next(Dataset(**d) for d in config["datasets"].values() if d.get("geo") == "GSE13009")


def short(minutes):
    return f"{minutes}min" if minutes < 60 else f"{minutes / 60:g}hr"


@pytest.mark.parametrize(
    ("control", "spell"),
    [
        ("MCF7_control", lambda c, t, n: f"MCF7_{c}_{short(t)}_{n}"),
        ("MCF-7 untreated 0 h", lambda c, t, n: f"MCF-7 {c} 10 nM, {t} minutes, replicate {n}"),
        ("no treatment", lambda c, t, n: f"{short(t)} after {LONG_NAMES[c]} (rep{n})"),
        ("0min", lambda c, t, n: f"{c.lower()}{short(t)}-{n}"),
        ("Control, without EGF", lambda c, t, n: f"{c}-{t // 60}h{t % 60}m"),
    ],
)
def test_spellings_of_titles(gse13009, control, spell):
    titles = [control, *(spell(*array) for array in ARRAYS)]
    metadata = pd.DataFrame({"title": titles, "description": "EGF or HRG, 72 h"}, ACCESSIONS)
    sheet = require_no_problems(draw_sheet(metadata, gse13009.samples))
    assert sheet["condition"].tolist() == ["control", *(array[0] for array in ARRAYS)]
    assert [round(to_hours(time) * 60) for time in sheet["time"]] == [0, *(a[1] for a in ARRAYS)]


def test_the_known_labels_are_the_public_ones(gse13009, real_data):
    public = pd.read_csv(real_data / "tables/gse13009_known_samples.tsv", sep="\t", index_col=0)
    known = {
        name: [label, to_hours(time)] for name, (label, time) in gse13009.samples.known.items()
    }
    assert known == {name: row.tolist() for name, row in public.iterrows()}


def test_characteristics_serve_when_titles_say_nothing():
    metadata = pd.DataFrame(
        {"title": ["x", "y"], "Agent": ["EGF", "PBS"], "time (min)": ["30", "0"]}
    )
    sheet = draw_sheet(metadata, SamplePatterns(condition="agent", time="auto"))
    assert sheet[["condition", "time"]].to_numpy().tolist() == [["EGF", "0.5h"], ["PBS", "0h"]]


def test_fields_that_disagree_are_a_problem():
    metadata = pd.DataFrame({"title": ["a 1h", "a 2h"], "time": ["1 h", "3 h"]}, ["s1", "s2"])
    with pytest.raises(InputError, match=r"s2 \(the time could be 2h or 3h"):
        require_no_problems(draw_sheet(metadata, SamplePatterns(time="auto")))
    sheet = draw_sheet(metadata, SamplePatterns(time=r"a (\d+h)", fields=["title"]))
    assert require_no_problems(sheet)["time"].tolist() == ["1h", "2h"]


def write_series(path, conditions):
    times = [f"{minutes}min" for minutes in MINUTES]
    settings = Simulation(genes=100, conditions=conditions, times=times, controls=1)
    simulate_series(settings, 1, accessions=ACCESSIONS, characteristics=False).write_series(path)
    return path


def test_a_series_of_the_papers_shape(gse13009, tmp_path):
    design = read_dataset(gse13009, write_series(tmp_path / "s.gz", ["EGF", "HRG"]), tmp_path)
    assert design["group"].nunique() == 35
    assert set(design["reference"]) == {"control_0h"}


def test_disagreement_with_known_labels_leaves_a_draft(gse13009, tmp_path):
    swapped = write_series(tmp_path / "s.gz", ["HRG", "EGF"])
    with pytest.raises(InputError, match=r"GSM325944 \(known to be EGF.*samples_draft\.tsv"):
        read_dataset(gse13009, swapped, tmp_path)
    draft = tmp_path / "samples_draft.tsv"
    assert pd.read_csv(draft, sep="\t")["problem"].count() == 20

    draft.write_text(draft.read_text().replace("known to be", "checked:"))
    with pytest.raises(InputError, match=r"samples_draft2\.tsv"):
        read_dataset(gse13009, swapped, tmp_path)
    assert "checked:" in draft.read_text()
    by_sheet = Dataset(geo="GSE13009", samples=str(draft), control="control")
    assert len(read_dataset(by_sheet, swapped, tmp_path)) == 69


def test_without_samples_the_draft_guesses_from_titles(tmp_path):
    path = tmp_path / "table.tsv"
    path.write_text("gene\twt_rep1\twt_rep2\tko 2h R1\nA\t1\t2\t3\n")
    with pytest.raises(InputError, match="no `samples`"):
        read_dataset(Dataset(table=str(path), control="wt"), path, tmp_path)
    draft = pd.read_csv(tmp_path / "samples_draft.tsv", sep="\t").fillna("")
    assert draft["condition"].tolist() == ["wt", "wt", "ko"]
    assert draft["time"].tolist() == ["", "", "2h"]


def test_a_known_control_needs_no_time_in_a_course_without_conditions():
    metadata = pd.DataFrame({"title": ["untreated", "2 h", "4 h"]}, ["a", "b", "c"])
    patterns = SamplePatterns(time="auto", known={"a": ("all", "0h")})
    assert require_no_problems(draw_sheet(metadata, patterns))["time"].tolist() == [
        "0h",
        "2h",
        "4h",
    ]


def test_metadata_gives_several_factors_and_blocks():
    fields = {
        "title": ["L1 a", "L2 a", "L1 b", "L2 b"],
        "genotype": ["wt", "wt", "ko", "ko"],
        "agent": "IR",
        "batch": list("xyyx"),
        "age": ["3", "9", "4", "20"],
        "survival time": list("1212"),
    }
    patterns = SamplePatterns(condition=["genotype", "agent"], columns={"cell line": r"L\d"})
    drawn = draw_sheet(pd.DataFrame(fields, list("pqrs")), patterns, adjust=["Age"])
    assert drawn["condition"].tolist() == ["wt_IR", "wt_IR", "ko_IR", "ko_IR"]
    assert drawn["cell line"].tolist() == ["L1", "L2"] * 2
    assert list(drawn.columns[3:]) == ["batch", "age", "note: survival time", "problem"]
