"""Downloads from a real HTTP server on loopback."""

import gzip
import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from input_files import PLATFORM, SERIES

from nca_core import InputError
from nca_core.config.priors import check_source_names
from nca_core.io.catalogue import catalogue
from nca_core.io.download import Downloader
from nca_core.io.networks import read_edges
from nca_core.io.results import read_numbers, read_records
from nca_core.io.transfer import Patience

EDGES = b"source,target\nA,x\n"
ROW = {"file": "net.csv", "urls": "", "sha256": hashlib.sha256(EDGES).hexdigest()}
FOLDER = "/series/GSE13nnn/GSE13009/matrix/"
MATRIX = FOLDER + "GSE13009_series_matrix.txt.gz"
PACKED = gzip.compress(SERIES.encode())
HASTY = Patience(attempts=3, timeout=0.5, pause=0, backoff=0)


def reply(body=b"", status=200, **headers):
    def answer(handler):
        handler.send_response(status)
        for key, value in ({"Content_Length": len(body)} | headers).items():
            handler.send_header(key.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return answer


def stall(handler):
    reply(EDGES[:5], Content_Length=len(EDGES))(handler)
    handler.rfile.read(1)


def silence(handler):
    handler.rfile.read(1)


def trickle(handler):
    reply(Content_Length=10_000)(handler)
    for _ in range(100):
        handler.wfile.write(b"x")
        time.sleep(0.05)


@pytest.fixture
def server(monkeypatch):
    """`server.answers[path]` lists the answers to give in turn; the last one repeats."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            host.asked.append(self.path)
            answers = host.answers.get(self.path, [reply(status=404)])
            (answers.pop(0) if len(answers) > 1 else answers[0])(self)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as host:
        host.answers, host.asked, host.handle_error = {}, [], lambda *_: None
        host.url = f"http://127.0.0.1:{host.server_port}"
        monkeypatch.setenv("NCA_GEO_URL", host.url)
        monkeypatch.setenv("NCA_SOURCES_URL", host.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("NCA_OFFLINE")
        monkeypatch.delenv("NCA_MIRROR", raising=False)
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.shutdown()


@pytest.fixture
def target(tmp_path):
    return tmp_path / "resources" / "file"


@pytest.mark.parametrize(
    "fault",
    [*(reply(status=s) for s in (403, 404, 503)), reply(EDGES[:5], Content_Length=99), stall],
)
def test_a_passing_fault_is_retried(server, target, fault):
    server.answers["/net.csv"] = [fault, reply(EDGES)]
    Downloader(patience=HASTY).source(ROW, target)
    assert target.read_bytes() == EDGES


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "message", "requests"),
    [
        (reply(status=404), "HTTP 404", 2),
        (reply(status=410), "HTTP 410", 1),
        (reply(status=500), "HTTP 500.* 3 attempts", 3),
        (reply(status=429, Retry_After=3600), "wait 3600 s", 1),
        (reply(EDGES[:5], Content_Length=99), "cut off", 3),
        (silence, "no answer", 3),
        (trickle, "trickle", 3),
        (reply(b"<!DOCTYPE html><title>Checking your browser</title>"), "web page", 1),
        (reply(EDGES + b"B,y\n"), "wrong checksum", 1),
        (reply(Content_Length=10**11), "past the limit", 1),
    ],
)
def test_a_lasting_fault_is_named_and_nothing_is_kept(server, target, answer, message, requests):
    server.answers["/net.csv"] = [answer]
    with pytest.raises(InputError, match=f"{server.url}/net.csv.*{message}") as caught:
        Downloader(patience=HASTY).source(ROW, target)
    assert f"save it as {target}" in str(caught.value)
    assert len(server.asked) == requests
    assert not list(target.parent.iterdir())


def test_throttling_is_honoured(server, target, monkeypatch):
    waits = []
    clock = SimpleNamespace(sleep=waits.append, monotonic=time.monotonic)
    monkeypatch.setattr("nca_core.io.transfer.time", clock)
    server.answers["/net.csv"] = [reply(status=429, Retry_After=7), reply(EDGES)]
    Downloader().source(ROW, target)
    assert waits == [0.35, 7, 0.35]


def test_the_next_address_is_tried(server, target, monkeypatch):
    monkeypatch.delenv("NCA_SOURCES_URL")
    server.answers["/second"] = [reply(EDGES)]
    row = ROW | {"urls": f"{server.url}/first {server.url}/second"}
    Downloader(patience=HASTY).source(row, target)
    assert server.asked == ["/first", "/first", "/second"]


def test_a_network_without_a_checksum_must_be_readable(server, target):
    server.answers["/net.csv"] = [reply(b"Maintenance\n")]
    with pytest.raises(InputError, match="cannot tell which"):
        Downloader(patience=HASTY).source(ROW | {"sha256": ""}, target, read_edges)


def test_the_mirror_comes_first_and_is_checked(server, target, saved):
    downloader = Downloader(str(saved(b"other", "mirror/net.csv").parent), HASTY)
    with pytest.raises(InputError, match=r"mirror/net\.csv has the wrong checksum"):
        downloader.source(ROW, target)
    assert not target.exists()
    saved(EDGES, "mirror/net.csv")
    downloader.source(ROW, target)
    assert target.read_bytes() == EDGES and not server.asked


def test_offline_no_address_is_opened_and_the_file_is_named(server, target, saved, monkeypatch):
    monkeypatch.setenv("NCA_OFFLINE", "1")
    server.answers["/net.csv"] = [reply(EDGES)]
    with pytest.raises(InputError, match=r"(?s)Could not get net\.csv.*NCA_OFFLINE"):
        Downloader().source(ROW, target)
    with pytest.raises(InputError, match=r"(?s)GSE13009_series_matrix.*NCA_OFFLINE"):
        Downloader().series("GSE13009", None, target)
    Downloader(str(saved(EDGES, "mirror/net.csv").parent)).source(ROW, target)
    assert target.read_bytes() == EDGES and not server.asked


def test_a_series_keeps_its_own_compression(server, target):
    server.answers[MATRIX] = [reply(PACKED, Content_Encoding="gzip")]
    Downloader(patience=HASTY).series("GSE13009", None, target)
    assert target.read_bytes() == PACKED


@pytest.mark.parametrize(
    ("body", "platform", "message"),
    [
        (PACKED[:-30], None, "cut-off"),
        (gzip.compress(SERIES[:-30].encode()), None, "end marker"),
        (PACKED, "GPL8", "is on GPL7, not on GPL8"),
    ],
)
def test_a_bad_series_is_not_kept(server, target, body, platform, message):
    server.answers[MATRIX] = [reply(body)]
    with pytest.raises(InputError, match=f"{MATRIX}.*{message}"):
        Downloader(patience=HASTY).series("GSE13009", platform, target)
    assert not target.exists()


def test_a_series_on_several_platforms(server, target):
    files = [f"GSE13009-{platform}_series_matrix.txt.gz" for platform in ("GPL7", "GPL96")]
    server.answers[FOLDER] = [reply("".join(f'<a href="{f}">{f}</a>' for f in files).encode())]
    server.answers[FOLDER + files[0]] = [reply(PACKED)]
    downloader = Downloader(patience=HASTY)
    with pytest.raises(InputError, match=r"`platform:`.*GPL7, GPL96"):
        downloader.series("GSE13009", None, target)
    downloader.series("GSE13009", "GPL7", target)
    assert target.read_bytes() == PACKED


def test_a_platform_without_curated_annotation(server, target):
    query = "/query/acc.cgi?targ=self&acc=GPL7&form=text&view=data"
    server.answers[query] = [reply(b"<html>Are you human?"), reply(PLATFORM.encode())]
    with pytest.raises(InputError, match=r"(?s)bot challenge.*`annotation:`"):
        Downloader(patience=HASTY).platform("GPL7", target)
    assert server.asked == ["/platforms/GPLnnn/GPL7/annot/GPL7.annot.gz"] * 2 + [query]
    Downloader(patience=HASTY).platform("GPL7", target)
    assert target.read_text() == PLATFORM


def test_unknown_source_names_are_refused():
    check_source_names(catalogue(), ["htridb", "GSE1-GPL2", "GPL2"], {"a": "trrust", "b": None})
    with pytest.raises(InputError, match=r"(?s)mean 'htridb'.*priors\.a\.source.*mean 'trrust'"):
        check_source_names(catalogue(), ["htrdb"], {"a": "trust"})


@pytest.mark.slow
def test_the_workflow_downloads_once_and_tidies_priors(server, saved, tmp_path, run_workflow):
    server.answers[MATRIX] = [reply(PACKED)]
    server.answers["/platforms/GPLnnn/GPL7/annot/GPL7.annot.gz"] = [reply(PLATFORM.encode())]
    server.answers["/HTRIdb.csv"] = [reply(b"A\tx\tRepression\t1\n")]
    config = {
        "sources": {"tfacts": str(saved(EDGES))},
        "priors": {"served": {"source": "HTRIdb"}, "local": {"source": "tfacts"}},
    }
    priors = [f"results/analysis/priors/{name}.tsv" for name in config["priors"]]
    run_workflow(config, "resources/GSE13009.platform", *priors)
    assert (tmp_path / "resources/GSE13009.platform").read_text() == PLATFORM
    weights = [read_records(tmp_path / path)["weight"].fillna(0).tolist() for path in priors]
    assert weights == [[-1], [0]]
    again = run_workflow(config | {"mirror": str(tmp_path)}, "resources/GSE13009.platform", *priors)
    assert "Nothing to be done" in again.stdout + again.stderr
    assert len(server.asked) == 3


def sequencing_series(organism="Homo sapiens"):
    def line(tag, values):
        return "\t".join([tag, *(f'"{value}"' for value in values)]) + "\n"

    accessions = [f"GSM{number}" for number in range(7)]
    text = line("!Series_supplementary_file", ["ftp://example.org/suppl/GSE13009_counts.csv.gz"])
    text += line("!Sample_title", [f"library {letter}" for letter in "abcdefg"])
    text += line("!Sample_geo_accession", accessions)
    text += line("!Sample_organism_ch1", [organism] * 7)
    text += line("!Sample_characteristics_ch1", ["agent: none"] * 3 + ["agent: drug"] * 4)
    text += line("!Sample_platform_id", ["GPL7"] * 7)
    text += f"!series_matrix_table_begin\n{line('ID_REF', accessions)}!series_matrix_table_end\n"
    return gzip.compress(text.encode())


@pytest.mark.parametrize(
    ("organism", "message"), [("Homo sapiens", "HTTP 404"), ("Danio rerio", "reads of Danio rerio")]
)
def test_a_series_without_counts_says_what_to_give(server, saved, target, organism, message):
    series = saved(sequencing_series(organism))
    with pytest.raises(InputError, match=rf"(?s){message}.*`table:`.*GSE13009_counts\.csv\.gz"):
        Downloader(patience=HASTY).counts_of(series, "GSE13009", target)
    assert not target.exists()


def test_counts_are_first_asked_of_the_host_without_a_bot_challenge(server, saved, target):
    address = "/rnaseq_counts/GSE13nnn/GSE13009_raw_counts_GRCh38.p13_NCBI.tsv.gz"
    server.answers[address] = [reply(b"GeneID\tGSM0\n1\t5\n")]
    Downloader(patience=HASTY).counts_of(saved(sequencing_series()), "GSE13009", target)
    assert server.asked == [address]


def test_without_the_genes_of_ncbis_counts_the_run_stops(server, saved, target):
    with pytest.raises(InputError, match=r"(?s)Human\.GRCh38.*`collapse: none`"):
        Downloader(patience=HASTY).platform_of(saved(sequencing_series()), target, [], {})
    assert not target.exists()


@pytest.mark.slow
def test_rna_seq_by_accession_and_from_a_supplementary_file(server, tmp_path, run_workflow):
    rng = np.random.default_rng(0)
    means = np.outer(rng.uniform(200, 2000, 300), np.ones(6))
    means[:10, 3:] *= 8
    counts = pd.DataFrame(rng.poisson(means), pd.RangeIndex(1000, 1300, name="GeneID"))
    genes = pd.DataFrame({"Symbol": [f"G{number}" for number in range(300)]}, counts.index)

    def served(table, sep="\t"):
        return [reply(status=404), reply(gzip.compress(table.to_csv(sep=sep).encode()))]

    file = "GSE13009_raw_counts_GRCh38.p13_NCBI.tsv.gz"
    address = f"/download/?type=rnaseq_counts&acc=GSE13009&format=file&file={file}"
    server.answers[MATRIX] = [reply(sequencing_series())]
    server.answers[address] = served(counts.add_prefix("GSM").iloc[:, ::-1])
    server.answers["/rnaseq_counts/annot/Human.GRCh38.p13.annot.tsv.gz"] = served(genes)
    own = counts.set_axis(genes["Symbol"]).set_axis([f"Library.{x}" for x in "abcdef"], axis=1)
    server.answers["/series/GSE13nnn/GSE13009/suppl/GSE13009_counts.csv.gz"] = served(own, ",")
    dataset = {"geo": "GSE13009", "samples": {"condition": "agent"}, "control": "none"}
    datasets = {"ncbi": dataset, "own": dataset | {"table": "GSE13009_counts.csv.gz"}}
    paths = [f"results/analysis/{name}/log_ratios.tsv" for name in datasets]
    process = run_workflow({"datasets": datasets}, *paths)
    ncbi, own = (read_numbers(tmp_path / path)["drug"] for path in paths)
    np.testing.assert_allclose(ncbi[genes["Symbol"]], [3] * 10 + [0] * 290, atol=0.4)
    pd.testing.assert_series_equal(ncbi, own)
    assert "left out: GSM6" in process.stderr
