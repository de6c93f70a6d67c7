"""A table's text: column names, stray spaces, and what a spreadsheet would run as a formula."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
# Apostrophes already there count too, so that removing one always restores the text.
_FORMULA = r"('*\s*(?:=|[+\-@][\s\S]))"
_ID_HEADER = re.compile(
    r"(ensembl|entrez|ncbi|hgnc)?((gene|probe|probeset|transcript|feature|target|orf|locus|row)s?)?"
    r"((id|identifier|idref|name|symbol|tag)s?)?"
)
_ALIGNMENTS = re.compile(
    r"^(?:.*/)?([^/]*?)(?:[._]?(?:aligned|sorted)[\w.]*)?\.(?:bam|cel)(?:\.gz)?$"
)


def escape(texts: pa.Array) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would run."""
    escaped = pc.replace_substring_regex(texts, f"^{_FORMULA}", r"'\1", max_replacements=1)
    return pc.if_else(pc.match_substring_regex(texts, f"^{NUMBER}$"), texts, escaped)


def unescape(texts: pa.Array) -> pa.Array:
    """Undo `escape`."""
    if not pc.any(pc.starts_with(texts, "'")).as_py():
        return texts
    return pc.replace_substring_regex(texts, f"^'{_FORMULA}", r"\1", max_replacements=1)


def clean(texts: pa.Array) -> pa.Array:
    """Text as its author meant it: no stray spaces or escapes, and accents in one spelling."""
    texts = unescape(pc.utf8_trim(texts, " \t\n\0\u00a0\u200b\u2009\u202f\u3000\ufeff"))
    if pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        return texts
    return pa.array([unicodedata.normalize("NFC", text) for text in texts.to_pylist()], texts.type)


def header_key(name: str) -> str:
    """A column name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def sample_key(name: object) -> str:
    """A sample's name without what programs do to it: R's X1.a for 1-a, a counter's bam/1-a.bam."""
    key = " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split()).rstrip(".")
    key = _ALIGNMENTS.sub(r"\1", key[:-2] if re.fullmatch(r"\d+\.0", key) else key)
    return re.sub(r"[^\w+]|_", ".", re.sub(r"^x(?=\d)", "", key))


def is_transcript_header(name: str) -> bool:
    return bool(re.fullmatch("(ensembl)?(tx|transcript|isoform)s?(id|name)?", header_key(name)))


def is_id_header(name: str) -> bool:
    """Whether a column name is a usual one for ids: gene, Probe Set ID, ID_REF, or none at all."""
    return _ID_HEADER.fullmatch(header_key(name)) is not None
