"""Whatever the input, a reader gives a result or an InputError."""

import contextlib
import gzip
import os
import random
from operator import eq

import pandas as pd
import pytest
from input_files import PLATFORM, SERIES, workbook

from nca_core import InputError
from nca_core.genes.transcripts import gene_level, read_gene_files
from nca_core.io.gene_sets import read_gene_sets
from nca_core.io.geo import read_series_matrix
from nca_core.io.platform import read_platform
from nca_core.io.tables import read_expression, read_table
from nca_core.network.sources import read_network

CASES = int(os.environ.get("NCA_FUZZ_CASES", 400))
MATRICES = [
    "gene,a,b\nx,1.5,2\ny,,-3\n",
    "a b\n1 2,5 3\n2 4 5\n",
    "0\t1\n1\t0\n",
    ";0;1\n7;1,5;2\n",
]
RESULTS = [
    ",p_val,avg_log2FC,pct.1,cluster,gene\nx,0.1,2,0.5,0,x\nx.1,0.2,-1,0.1,1,x\n",
    "a_names,a_logFC,b_names,b_logFC,start,end\nx,1,y,2,3,4\ny,3,x,4,5,6\n",
    "#1.3\n2\t1\t1\t1\nid\tsymbol\ta\ndose\tna\t1\nx\tX\t2\ny\tY\t3\n",
]
EDGES = ["source,target,weight\nA,x,1\nB,y,-1\n", "A\tx\tActivation\t1\nA\ty\tUnknown\t2\n"]
SAMPLES = [
    "Name\tLength\tEffectiveLength\tTPM\tNumReads\nx\t9\t7.5\t4e5\t3\ny\t8\t6\t6e5\t4.5\n",
    "transcript_id,gene_id,effective_length,expected_count,TPM\nx,G,7,3,4e5\ny,G,6,4,6e5\n",
    "N_unmapped\t1\t1\t1\nx\t9\t0\t9\ny\t5\t1\t4\n",
    "x\t3\ny\t0\n__no_feature\t7\n",
    "tx,gene_id,a,b\nNM_1,G,1,2\nNM_2,G,3,4\n",
]
LISTED = [*MATRICES, "REF,a,b\ngene,n,n\nx,1,2\ny,3,4\n", ",x,y,z\na,1,2,3\nb,4,5,6\n"]
SHEET = pd.DataFrame({"sample": ["a", "b"], "n": ["0", "1"]})
BOOK = workbook(s=[["gene", "a"], ["x", 1]])
PIECES = [*'\t\t,,; \n\n\r""#!-.01\0\'=é²٣\x0b\x85', "NA", "inf", "1e999", "Total", "gene", "///"]
PIECES += ["source", "target", "sign", "\ufeff", "!series_matrix_table_end", "9" * 30]
PIECES = [piece.encode() for piece in PIECES] + [b"\xff", b"\x1f\x8b"]


def mutated(seeds, rng):
    seed = rng.choice(seeds)
    data = bytearray(seed.encode() if isinstance(seed, str) else seed)
    for _ in range(rng.randint(1, 5)):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 0, 1, 1, 3, 10, len(data)])
        data[start:end] = b"".join(rng.choices(PIECES, k=rng.choice([0, 1, 1, 4])))
    return bytes(data)


def with_a_sheet(path):
    return gene_level(read_expression(path, samples=SHEET))


def among_samples(path):
    """Before and after a sound file of the format that it is closest to."""
    other = path.with_name("sound")
    other.write_text(max(SAMPLES, key=lambda seed: sum(map(eq, seed.encode(), path.read_bytes()))))
    with contextlib.suppress(InputError):
        read_gene_files([path], SHEET)
    with contextlib.suppress(InputError):
        read_gene_files([path, other], SHEET)
    return read_gene_files([other, path], SHEET)


def as_gene_map(path):
    return gene_level(pd.DataFrame({"a": [1, 2]}, ["x", "y"]), path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reader", "seeds"),
    [
        (read_expression, [*MATRICES, BOOK, gzip.compress(MATRICES[0].encode(), mtime=0)]),
        (read_expression, RESULTS),
        (with_a_sheet, LISTED + SAMPLES[-1:]),
        (among_samples, SAMPLES),
        (as_gene_map, ["tx,gene\nx,G\ny,G\n", "G\tx\tname\nH\ty\tname\n"]),
        (read_table, MATRICES + EDGES),
        (read_network, MATRICES + EDGES * 2),
        (read_series_matrix, [SERIES, SERIES[SERIES.index("!series_matrix") :]]),
        (read_platform, [PLATFORM, "ID,gene_assignment\n1,a // B\n"]),
        (read_gene_sets, ["GO:1\tname\tA\tB\n"]),
    ],
)
def test_damaged_files(saved, reader, seeds):
    rng = random.Random(0)
    results = 0
    for _ in range(CASES):
        data = mutated(seeds, rng)
        try:
            with contextlib.suppress(InputError):
                reader(saved(data))
                results += 1
        except Exception as error:
            error.add_note(repr(data))
            raise
    assert 0 < results < CASES
