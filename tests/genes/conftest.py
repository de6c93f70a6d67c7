"""Small gene tables in the publishers' layouts, on a loopback server."""

import gzip
import hashlib
import lzma
import struct
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nca_core.genes import tables
from nca_core.io.catalogue import catalogue

# Entrez id, symbol, synonyms, and the numbers of its Ensembl ids.
HUMAN = [
    (7157, "TP53", "P53", [1]),
    (3576, "CXCL8", "IL8|SHARED", [2, 12]),
    (1490, "CCN2", "CTGF|SHARED|MDM2", [3]),
    (4193, "MDM2", "-", [4]),
    (406, "ARNTL", "MOP3", [5]),
    (3630, "INS", "-", [6]),
    (3039, "HBA1", "-", [7]),
    (3040, "HBA2", "-", [8]),
    (3569, "IL6", "-", [9]),
    (3725, "JUN", "AP1", [10]),
    (7080, "NKX2-1", "TTF1", [11]),
    (2969, "GTF2I", "-", [263001]),
    *((20000 + 7 * n, f"ZNF{n}", f"OLD{n}", [100 + n]) for n in range(1, 41)),
]
MOUSE = [
    (22059, "Trp53", "p53", [1]),
    (17246, "Mdm2", "Mdm-2", [2]),
    (16333, "Ins1", "-", [3]),
    (16334, "Ins2", "-", [4]),
    (15122, "Hba-a1", "-", [5]),
    (16193, "Il6", "-", [6]),
    *((50000 + 7 * n, f"Zfp{n}", "-", [100 + n]) for n in range(1, 41)),
]
# The mouse gene's number and name, the human gene's, and Ensembl's confidence.
ORTHOLOGUES = [
    (1, "Trp53", 1, "TP53", 1),
    (3, "Ins1", 6, "INS", 0),
    (4, "Ins2", 6, "INS", 1),
    (5, "Hba-a1", 7, "HBA1", 1),
    (5, "Hba-a1", 8, "HBA2", 1),
    (7, "Bmal1", 5, "BMAL1", 1),
    *((100 + n, f"Zfp{n}", 100 + n, f"ZNF{n}", 1) for n in range(1, 41)),
]
# The taxon, the gene's symbol, its Entrez id, its Ensembl id, the human gene, and the support.
VERTEBRATES = [
    *(
        (taxon, spell(name), first + 7 * n, f"{prefix}{n:011}", human, 8)
        for taxon, prefix, first, spell in (
            (10116, "ENSRNOG", 300_000, str.capitalize),
            (7955, "ENSDARG", 500_000, str.lower),
            (9823, "ENSSSCG", 100_500_000, str.upper),
        )
        for n, (name, human) in enumerate(
            [("tp53", "TP53"), ("mdm2", "MDM2"), ("il6", "IL6")]
            + [(f"zfx{n}", f"ZNF{n}") for n in range(1, 41)]
        )
    ),
    (7955, "insa", 600_001, "ENSDARG00000000101", "INS", 9),
    (7955, "insb", 600_002, "ENSDARG00000000102", "INS", 7),
    (7955, "insl", 600_003, "ENSDARG00000000103", "INS", 2),
    (7955, "hbaa", 600_004, "ENSDARG00000000104", "HBA1", 5),
    (7955, "hbaa", 600_004, "ENSDARG00000000104", "HBA2", 5),
]


def babelgene():
    taxon, symbol, entrez, ensembl, human, support = zip(*VERTEBRATES, strict=True)
    numbers = {name: number for number, name, *_ in HUMAN}
    return r_data(
        "orthologs_df",
        human_symbol=human,
        human_entrez=[numbers[name] for name in human],
        taxon_id=taxon,
        symbol=symbol,
        entrez=entrez,
        ensembl=ensembl,
        support_n=support,
    )


def gene_info(taxon, prefix, genes):
    lines = ["#tax_id\tGeneID\tSymbol\tSynonyms\tdbXrefs\tSymbol_from_nomenclature_authority"]
    for entrez, symbol, synonyms, numbers in genes:
        links = "|".join(["MIM:1", *(f"Ensembl:{prefix}{number:011}" for number in numbers)])
        lines.append(f"{taxon}\t{entrez}\t{symbol}\t{synonyms}\t{links}\t{symbol}")
    return gzip.compress("\n".join(lines).encode(), mtime=0)


def biomart():
    lines = [
        "Gene stable ID,Gene name,Human gene stable ID,Human gene name,"
        '"Human orthology confidence [0 low, 1 high]"',
        *(f"ENSMUSG{m:011},{a},ENSG{h:011},{b},{sure}" for m, a, h, b, sure in ORTHOLOGUES),
    ]
    return "\n".join(lines).encode()


@pytest.fixture
def host(tmp_path, monkeypatch):
    """`host.serve(name, content)` pins and serves a source. `host.asked` lists the requests."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.asked.append(self.path)

        def log_message(self, *_):
            pass

    def serve(name, content):
        monkeypatch.setitem(catalogue()[name], "sha256", hashlib.sha256(content).hexdigest())
        server.files[name] = server.folder / catalogue()[name]["file"]
        server.files[name].write_bytes(content)

    folder = tmp_path / "host"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.asked, server.files, server.folder, server.serve = [], {}, folder, serve
        monkeypatch.setenv("NCA_SOURCES_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NCA_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("NCA_MIRROR", raising=False)
        monkeypatch.delenv("NCA_OFFLINE", raising=False)
        monkeypatch.setattr("nca_core.io.transfer.time.sleep", lambda _: None)
        serve("human_genes", gene_info(9606, "ENSG", HUMAN))
        serve("mouse_genes", gene_info(10090, "ENSMUSG", MOUSE))
        serve("orthologues", biomart())
        serve("vertebrate_genes", babelgene())
        tables._table_of.cache_clear()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def r_file():
    return partial(r_data, "table")


def r_data(name, **columns):
    """The bytes of an .rda file with one data frame, in R's version 2 serialisation."""

    def numbers(*values):
        return struct.pack(f">{len(values)}i", *values)

    def text(value):
        return numbers(0x40009, len(value)) + value.encode()

    def vector(values):
        if isinstance(values[0], str):
            return numbers(16, len(values)) + b"".join(map(text, values))
        return numbers(14, len(values)) + struct.pack(f">{len(values)}d", *values)

    def pairs(**items):
        tagged = (numbers(0x402, 1) + text(tag) + value for tag, value in items.items())
        return b"".join(tagged) + numbers(254)

    rows = numbers(13, 2, -(2**31), -len(next(iter(columns.values()))))
    more = {"class": vector(["data.frame"]), "row.names": rows}
    attributes = pairs(names=vector(list(columns)), **more)
    frame = numbers(0x313, len(columns)) + b"".join(map(vector, columns.values())) + attributes
    return lzma.compress(b"RDX2\nX\n" + numbers(2, 0x40200, 0x20300) + pairs(**{name: frame}))
