import gzip

import pytest

from nca_core import InputError
from nca_core.io.gene_sets import read_gene_sets


def test_gene_sets(saved):
    text = "one\t\tA\tB\tA\t\r\n\r\nGO:1\tgrowth\tNA,1.0\r\nempty\tnone\r\none\thttp://x\tC\r\n"
    sets = read_gene_sets(saved(gzip.compress(text.encode())))
    assert sets == {"one": ["A", "B", "C"], "growth (GO:1)": ["NA"]}


@pytest.mark.parametrize(("text", "message"), [("a,b,c\n", "line 1"), ("a\tb\n", "no gene sets")])
def test_other_files_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_gene_sets(saved(text))
