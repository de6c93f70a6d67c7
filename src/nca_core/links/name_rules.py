"""Matching the names in the literature to gene and disease ids, by rules that are written out."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa"}  # noqa: RUF001
_FILLERS = {"of", "the", "type", "s"}
_TUMOUR = {"neoplasm", "tumor", "tumour", "carcinoma"}


@dataclass(frozen=True)
class Rule:
    """Names match `known` (columns id and name) if `key` gives both the same value."""

    title: str
    known: pd.DataFrame
    key: Callable[[str], str]


def match_names(names: Iterable[str], rules: list[Rule]) -> pd.DataFrame:
    """Name, id and rule. The first rule that finds anything decides; several finds are no match.

    An unmatched name is its own id, shared with its other spellings, so that its links are kept.
    """
    indexes: list[dict[str, set[str]]] = [{} for _ in rules]
    for rule, index in zip(rules, indexes, strict=True):
        for label, name in zip(rule.known["id"], rule.known["name"], strict=True):
            index.setdefault(rule.key(name), set()).add(label)
    rows: list[tuple[str, str, bool, str]] = []
    spellings: dict[str, str] = {}
    for name in sorted(set(names)):
        finds = ((r.title, i.get(r.key(name))) for r, i in zip(rules, indexes, strict=True))
        title, found = next(((title, found) for title, found in finds if found), ("", set()))
        if len(found) == 1:
            rows.append((name, min(found), True, title))
        else:
            reason = f"ambiguous by {title}: {' '.join(sorted(found))}" if found else "not found"
            rows.append(
                (name, spellings.setdefault(plain(name), " ".join(name.split())), False, reason)
            )
    return pd.DataFrame(rows, columns=["name", "id", "matched", "rule"])


def plain(name: str) -> str:
    """Lower case, with Greek letters spelt out, no accents, and ordinary hyphens and spaces."""
    text = unicodedata.normalize("NFKD", name).casefold()
    if not text.isascii():
        text = "".join(_GREEK.get(c, c) for c in text if not unicodedata.combining(c))
    return " ".join(re.sub("[\u2010-\u2015\u2212]", "-", text).split())


def gene_rules(genes: pd.DataFrame, synonyms: pd.DataFrame) -> list[Rule]:
    """`genes` has id, name and coding; `synonyms` has id and name.

    The looser rules reach only non-coding genes: a lncRNA is often named after a coding neighbour.
    """
    coding = genes.loc[genes["coding"], "id"]
    aliases = pd.concat([genes[["id", "name"]], synonyms])
    aliases = aliases[~aliases["id"].isin(coding)]
    return [
        Rule("symbol", genes, plain),
        Rule("Ensembl id", genes.assign(name=genes["id"]), lambda n: plain(n).split(".")[0]),
        Rule("synonym", aliases, plain),
        Rule("spelling", aliases, _bare_symbol),
    ]


def _bare_symbol(name: str) -> str:
    """Without a lncRNA- prefix, and without hyphens other than those between digits."""
    return re.sub(r"(?<!\d)[-_ ]|[-_ ](?!\d)", "", re.sub(r"^li?ncrna", "", plain(name)))


def disease_rules(diseases: pd.DataFrame, synonyms: pd.DataFrame) -> list[Rule]:
    """Both tables have id and name."""
    aliases = pd.concat([diseases[["id", "name"]], synonyms])
    return [
        Rule("name", diseases, plain),
        Rule("synonym", synonyms, plain),
        Rule("same words", aliases, lambda name: " ".join(sorted(_words(name)))),
        Rule("tumour read as cancer", aliases, _as_cancer),
    ]


def _words(name: str) -> list[str]:
    """Singular words, so that 'Leukemias, Lymphoid' and 'lymphoid leukemia' have the same."""
    words = (word for word in re.findall(r"\w+", plain(name)) if word not in _FILLERS)
    return [re.sub(r"(?<=\w{2}[^sui])s$", "", re.sub("ies$", "y", word)) for word in words]


def _as_cancer(name: str) -> str:
    return " ".join(sorted("cancer" if word in _TUMOUR else word for word in _words(name)))
