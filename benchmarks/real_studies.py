"""Public studies whose responsible regulator is known, prepared from their published files."""

from dataclasses import replace
from functools import cache

import pandas as pd
from timing import real_data

import nca_core

KNOWN = {
    "airway": {"treated": "NR3C1"},
    "p53": {"wt_IR": "TP53", "wt_IR - wt_mock": "TP53"},
    "hypoxia": {"24h": "HIF1A"},
    "TGF-beta": {"2h": "SMAD3"},
    "interferon cells": {"stim": "STAT1"},
    "macrophages": {"IFNg": "STAT1"},
    "breast tumours": {"nhg": "E2F1"},
    "marrow cells": {"Erythrocyte": "GATA1"},
}
"""For each study, some of its groups with the regulator that should rise there."""


@cache
def study(name):
    data = real_data()
    studies, tgfb = data / "studies", data / "tables/tgfb_time_course"
    tissues = {"tumour": "Liver Tumor", "liver": "Non-Tumor", "healthy": "Normal|healthy"}
    arguments = {
        "airway": {
            "expression": data / "mirror/airway_rawcounts.csv",
            "samples": data / "mirror/airway_metadata.csv",
            "condition": "dex",
            "control": "control",
            "adjust": ["celltype"],
        },
        "p53": {
            "expression": studies / "p53_mouse/BcellGSE71176_p53.csv",
            "samples": studies / "p53_mouse/samples.tsv",
            "condition": ["genotype", "treatment"],
            "control": "wt_mock",
            "contrasts": {"interaction": [["wt_IR", "wt_mock"], ["null_IR", "null_mock"]]},
        },
        "hypoxia": {
            "expression": studies / "hypoxia/GSE41491.tsv.gz",
            "annotation": studies / "hypoxia/probe_to_symbol.tsv.gz",
            "samples": {"time": "auto", "columns": {"cell line": r"cell line (\w+)"}},
            "control": "time 0",
        },
        "TGF-beta": {
            "expression": tgfb / "expression_log10.tsv.gz",
            "samples": tgfb / "samples.tsv",
            "scale": "log10",
            "control": "time 0",
        },
        "interferon cells": {
            "expression": studies / "interferon_cells/cells.h5ad",
            "cells": {"sample": "sample_id", "type": "cluster_id"},
            "condition": "group_id",
            "control": "ctrl",
        },
        "macrophages": {
            "files": str(studies / "macrophage_salmon/quants/*/quant.sf.gz"),
            "samples": studies / "macrophage_salmon/coldata.csv",
            "condition": "condition_name",
            "control": "naive",
            "adjust": ["line_id"],
        },
        "breast tumours": {
            "expression": studies / "breast_cohort/exprBC.rda",
            "samples": studies / "breast_cohort/samplesBC.rda",
            "contrasts": {"grade": {"trait": "nhg", "order": ["G1", "G2", "G3"]}},
        },
        "marrow cells": {
            "expression": studies / "marrow_cells/cells.h5ad",
            "cells": {"type": "celltype"},
        },
        "liver": {
            "geo": data / "mirror/GSE14520-GPL571_series_matrix.txt.gz",
            "annotation": data / "mirror/GPL96.txt.gz",
            "samples": {"condition": tissues, "fields": ["tissue"]},
            "control": "liver",
        },
    }
    return nca_core.prepare(**arguments[name])


def shuffled(prepared, rng):
    """The same study with its genes' names permuted, so that no regulator can be the cause."""

    def permuted(table):
        return pd.DataFrame(rng.permutation(table.to_numpy()), table.index, table.columns)

    cells = prepared.cells and replace(prepared.cells, levels=permuted(prepared.cells.levels))
    return replace(prepared, levels=permuted(prepared.levels), cells=cells)
