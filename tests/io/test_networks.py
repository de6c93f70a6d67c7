import pandas as pd
import pytest
from input_files import workbook

from nca_core import InputError
from nca_core.io.networks import read_edges
from nca_core.network.sources import read_network
from nca_core.network.summary import summarise_prior

SIGNED = {
    "CollecTRI": '"source","target","weight"\n"A","x",1\n"A","y",-1\n"B","x",NA\n',
    "TFactS": "OFFICIAL_GENE_NAME\tOFFICIAL_TF_CODING_GENE_NAME\tREGULATION\tREF\n"
    'x\tA\tUP\t";1\n"\ny\tA\tDOWN\t2\nx\tB\tUP\t3\nx\tB\tDOWN\t4\n',
    "TRRUST": "A\tx\tActivation\t1\nA\ty\tRepression\t2;3\nB\tx\tUnknown\t4\n",
    "DoRothEA": "tf,confidence,target,mor\nA,A,x,1\nA,B,y,-1\nB,C,x,0\n",
    "OmniPath": "source,target,source_genesymbol,target_genesymbol,is_stimulation,is_inhibition\n"
    "P1,P3,A,x,True,False\nP1,P4,A,y,False,True\nP2,P3,B,x,True,True\n",
    "SIF": "A activates x\nA inhibits y\nB regulates x\n",
    "plus and minus": "Regulator;Target Gene;Effect\nA;x;+\nA;y;-\nB;x;+-\n",
    "signs beside a weight": "tf,gene,weight,type\nA,x,2,activation\nA,y,3,repression\nB,x,1,\n",
    "source as provenance": "TF,target,sign,source\nA,x,1,db\nA,y,-1,db\nB,x,-,db\n",
    "decimal commas": "source;target;weight\nA;x;0,5\nA;y;-1,5\nB;x\n#C;z;1\n",
    "a fit's strengths": "source,target,strength\nA,x,0.5\nA,y,-1.5\nB,x,\n",
    "no header": "A,x,0.5\nA,y,-2\nB,x,\n",
    "case and spaces": "SOURCE , Target,Weight\nA, x,1\na ,x,1\nA,y,-1\nB,x,\nC,,1\n",
    "matrix": "gene,A,B\nx,1,1\ny,-1,\nx,0,-1\n",
}
UNSIGNED = {
    "TFactS": "Target gene (OFFICIAL_GENE_NAME)\tTF (OFFICIAL_TF_CODING_GENE_NAME)\tREFERENCES\r\n"
    "x\tA\tTRED\r\ny\tA\tTRED\r\nx\tB\tTRED\r\n",
    "HTRIdb": "OID;GENEID_TF;SYMBOL_TF;GENEID_TG;SYMBOL_TG;TECHNIQUE;PUBMED_ID;\n"
    "1;1;A;3;x;ChIP, deep;9;\n2;1;A;3;x;EMSA;9;\n3;1;A;4;y;EMSA;9;\n4;2;B;3;x;EMSA;9;\n",
    "strength as confidence": "source,target,strength\nA,x,0.5\nA,y,1.5\nB,x,2\n",
    "two columns": "A\tx\nA\ty\nB\tx\n",
    "matrix": ",A,B\nx,1,1\ny,1,0\n",
    "workbook": workbook(s=[["Title"], ["from", "to"], ["A", "x"], ["A", "y"], ["B", "x"]]),
}


def edges(path, **options):
    network = read_network(path, **options).iloc[:, :3].dropna(subset="target").fillna(0)
    network["weight"] = network["weight"].map(lambda weight: (weight > 0) - (weight < 0))
    return list(network.itertuples(index=False, name=None))


@pytest.mark.parametrize("form", SIGNED)
def test_signed_layouts(saved, form):
    assert edges(saved(SIGNED[form])) == [("A", "x", 1), ("A", "y", -1), ("B", "x", 0)]


@pytest.mark.parametrize("form", UNSIGNED)
def test_unsigned_layouts(saved, form):
    assert edges(saved(UNSIGNED[form])) == [("A", "x", 0), ("A", "y", 0), ("B", "x", 0)]


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("PAX8\tTG\tActivation\t1\nPAX8\tTPO\tUnknown\t2\n", ("PAX8", "TG", 1)),
        ("gene,ModE,Nac\nmoaA,-1,0\ngdhA,0,1\n", ("ModE", "moaA", -1)),
        ("gene,TF,U\nx,1,0\ny,0,1\n", ("TF", "x", 0)),
        ("source,target\nA,x,-1\nA,y,1\n", ("A", "x", -1)),
        ("7157,1026\n7157,4193\n", ("7157", "1026", 0)),
        ("7157,1026,-1\n7157,4193,1\n", ("7157", "1026", -1)),
        ("source,target\n7157.0,1026.0\n", ("7157", "1026", 0)),
        ("0\t1\n1\t0\n", ("1", "2", 0)),
    ],
)
def test_names_that_could_mislead(saved, content, first):
    assert edges(saved(content))[0] == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("source,target,weight\nA,x,1\nA,y,maybe\n", "'maybe' in column 'weight'"),
        ("A\tx\tActivation\nA\ty\tRepression\nA\tz\tBinding\n", "'Binding'"),
        ("left,right,score\nA,x,0.5\nA,y,2\n", "cannot tell which"),
        ("target,weight\nx,1\ny,-1\n", "cannot tell which"),
        ("source,target\nA,\n", "no edges"),
        ("gene,A\nx,0\n", "no edges"),
    ],
)
def test_bad_networks_are_refused_by_name(saved, content, message):
    with pytest.raises(InputError, match=f"input.txt.*{message}"):
        read_network(saved(content))


def test_unusual_headers_can_be_named(saved):
    path = saved("left,right,score\nx,A,-0.5\n")
    columns = {"source": "right", "target": "left", "weight": "score"}
    assert edges(path, columns=columns) == [("A", "x", -1)]
    with pytest.raises(InputError, match="Did you mean 'right'"):
        read_network(path, columns={"source": "rigth"})


def test_the_summary_accounts_for_every_row(saved, caplog):
    path = saved("source,target,weight\nA,x,1\na,X,-1\nA,1-Mar,1\nA,,1\nB,y,0\n")
    summary = summarise_prior(read_edges(path), read_network(path)).set_index("item")
    assert list(summary["count"]) == [5, 1, 1, 1, 2, 1, 0, 1, 1, 2, 1, 2, 1]
    assert [text for text in summary["examples"] if text] == ["A > X", "B", "1-Mar"]
    assert "restore them: 1-Mar" in caplog.text


@pytest.mark.parametrize(
    ("file", "counts"),
    [
        ("mirror/Catalogues_2012-08-09_UTF8.txt", (6823, 345, 2650)),
        ("mirror/TFactS_sign_sensitive_version2.txt", (3248, 214, 1638)),
        ("mirror/collectri.csv", (43178, 1186, 6692)),
        ("mirror/subnet1_top.tsv", (1895, 40, 1247)),
        ("tables/networks/trrust_rawdata.human.tsv", (8427, 795, 2492)),
    ],
)
def test_real_networks(real_data, file, counts):
    network = read_network(real_data / file)
    assert (len(network), network["source"].nunique(), network["target"].nunique()) == counts


@pytest.mark.slow
def test_real_r_data(real_data):
    network = read_network(real_data / "mirror/dorothea_hs.rda")
    assert (len(network), network["confidence"].nunique()) == (454_504, 5)


@pytest.mark.parametrize("content", [b"", b"source,target\n", b"\xfd7zXZ\x00cut"])
def test_damaged_r_data_is_refused_by_name(saved, content):
    with pytest.raises(InputError, match=r"net\.rda as R data"):
        read_network(saved(content, "net.rda"))


@pytest.mark.parametrize(
    ("name", "second"), [("sets.gmt", "made up\t"), ("enrichr.txt", "\t"), ("chea.gmt", "")]
)
def test_gene_sets_are_regulons_without_signs(saved, name, second):
    sets = {f"TF{n}": [f"G{gene}" for gene in range(29 - n, 4 * n, -1)][::-1] for n in range(4)}
    lines = [f"{regulator}\t{second}" + "\t".join(genes) for regulator, genes in sets.items()]
    expected = {(regulator, gene, 0) for regulator, genes in sets.items() for gene in genes}
    assert set(edges(saved("\n".join(lines), name))) == expected


def test_an_assumed_sign_is_unknown(saved):
    rows = "source,target,weight,sign_decision\nA,x,1,default activation\nA,y,1,PMID\n"
    assert edges(saved(rows)) == [("A", "x", 0), ("A", "y", 1)]


def test_confidence_comes_from_its_column_or_else_from_references(saved, caplog):
    def confidence(content):
        return read_network(saved(content)).get("confidence", pd.Series()).tolist()

    assert confidence("source;target;confidence;PMID\nA;x;0,5;1\nA;y;2;2\n") == [0.5, 2]
    one, several = confidence("A\tx\tActivation\t11\nA\ty\tUnknown\t12;13;14\n")
    assert one == 1 < several
    assert confidence("source,target,confidence\nA,x,Strong\nA,y,Weak\n") == []
    assert "confidence is not used" in caplog.text
    for fault in ("-1", "about 2"):
        with pytest.raises(InputError, match=rf"input\.txt.*positive.*not {fault}"):
            confidence(f"source,target,confidence\nA,x,{fault}\nA,y,1\nA,z,2\n")
