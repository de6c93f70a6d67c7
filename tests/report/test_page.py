import json

import pandas as pd

from nca_core.config.settings import load_config
from nca_core.io.output import write_table
from nca_core.pipeline.outputs import Output
from nca_core.report.entries import MOST_COLUMNS, MOST_ROWS, table
from nca_core.report.page import render_report

RECORD = json.dumps({"settings": load_config({}).plain(), "inputs": {}, "versions": {}})


def page(folder, tables):
    outputs = []
    for section, cells in tables.items():
        write_table(cells, folder / f"{section}.tsv")
        outputs.append(Output(f"{folder}/{section}.tsv", section, "Group", "Title", "Caption"))
    return render_report(outputs, RECORD, folder)


def test_sections_keep_their_order_whatever_the_order_of_the_stages(tmp_path):
    order = ["results", "quality", "discarded", "studies", "claims"]
    html = page(tmp_path, {section: pd.DataFrame({"a": [1]}) for section in reversed(order)})
    places = [html.index(f'<section id="{section}">') for section in [*order, "provenance"]]
    assert places == sorted(places)
    assert "Cut to" not in html


def test_a_large_table_is_cut_with_a_note_that_names_its_file(tmp_path):
    html = page(tmp_path, {"results": pd.DataFrame("cell", range(1500), range(40))})
    assert html.count(">cell<") == MOST_ROWS * MOST_COLUMNS
    assert f"first {MOST_ROWS} of 1,500 rows" in html
    assert 'The whole table is in <a href="results.tsv">results.tsv</a>' in html


def test_tables_without_rows_or_columns_say_so(tmp_path):
    html = page(tmp_path, {"results": pd.DataFrame(columns=["a"]), "quality": pd.DataFrame()})
    assert html.count("The table has no rows.") == 2


def test_long_fractions_are_rounded_and_names_that_look_like_numbers_are_not(tmp_path):
    genes = ["007", "1e5", "1.10", "NA"]
    cells = pd.DataFrame({"gene": genes, "value": [1 / 3, 1e-20 / 3, 1e6 / 3, None]})
    write_table(cells, tmp_path / "t.tsv")
    shown = table(tmp_path / "t.tsv")
    assert [row[0] for row in shown.rows] == genes
    assert [row[1] for row in shown.rows] == ["0.3333", "3.333e-21", "333333", ""]
    assert shown.numeric == [False, True]
