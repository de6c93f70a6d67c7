"""Matching the names in the literature to gene and disease ids, by rules that are written out."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa"}  # noqa: RUF001
_FILLERS = {"of", "the", "type", "s", "nos"}
_TUMOUR = {"neoplasm", "tumor", "carcinoma"}
# An organ's adjective and its noun. "Cervical" may also mean the neck, and "oral" the cavity.
_ORGANS = {
    **{"colonic": "colon", "cutaneous": "skin", "esophageal": "esophagus", "gastric": "stomach"},
    **{"cardiac": "heart", "hepatic": "liver", "pulmonary": "lung", "renal": "kidney"},
    **{"laryngeal": "larynx", "pharyngeal": "pharynx", "nasopharyngeal": "nasopharynx"},
    **{"hypopharyngeal": "hypopharynx", "oropharyngeal": "oropharynx", "mammary": "breast"},
    **{"ovarian": "ovary", "pancreatic": "pancreas", "prostatic": "prostate", "rectal": "rectum"},
    **{"testicular": "testis", "uterine": "uterus", "vulvar": "vulva", "vaginal": "vagina"},
    **{"endometrial": "endometrium"},
}


@dataclass(frozen=True)
class Rule:
    """Names match `known` (columns id and name) if `key` gives both the same value.

    `trim` first shortens the name that is sought.
    """

    title: str
    known: pd.DataFrame
    key: Callable[[str], str]
    trim: Callable[[str], str] = str


def match_names(
    names: Iterable[str], rules: list[Rule], choose: Callable[[set[str]], set[str]] = set
) -> pd.DataFrame:
    """Name, id, matched and rule. The first rule that finds anything decides.

    Several finds are no match, unless `choose` leaves one. An unmatched name is its own id, so that
    its links are kept. It shares that id with all that the last rule takes for the same name.
    """
    indexes: list[dict[str, set[str]]] = [{} for _ in rules]
    for rule, index in zip(rules, indexes, strict=True):
        for label, name in zip(rule.known["id"], rule.known["name"], strict=True):
            if key := rule.key(name):
                index.setdefault(key, set()).add(label)
    rows: list[tuple[str, str, bool, str]] = []
    spellings: dict[str, str] = {}
    for name in sorted(set(names)):
        finds = ((r.title, i.get(r.key(r.trim(name)))) for r, i in zip(rules, indexes, strict=True))
        title, found = next(((title, found) for title, found in finds if found), ("", set()))
        if len(found := choose(found)) == 1:
            rows.append((name, min(found), True, title))
        else:
            reason = f"ambiguous by {title}: {' '.join(sorted(found))}" if found else "not found"
            own = spellings.setdefault(rules[-1].key(name) or name, " ".join(name.split()))
            rows.append((name, own, False, reason))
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
        Rule("isoform", genes[~genes["coding"]], _bare_symbol, _without_isoform),
    ]


def _without_isoform(name: str) -> str:
    """NEAT1_2, CCAT1-L and CASC2a without their last letter or digit."""
    return re.sub(r"(?<=\d)[a-z]$|(?<=\w{4})[-_.][a-z\d]$", "", plain(name))


def _bare_symbol(name: str) -> str:
    """Without a lncRNA- prefix, and without hyphens other than those between digits."""
    return re.sub(r"(?<!\d)[-_ ]|[-_ ](?!\d)", "", re.sub(r"^li?ncrna", "", plain(name)))


def words_of(name: str) -> list[str]:
    """Without fillers, and without a tag such as "(disorder)" that a vocabulary appends."""
    text = re.sub(r"\((disorder|finding|morphologic abnormality)\)", "", plain(name))
    return [word for word in re.findall(r"\w+\+?", text) if word not in _FILLERS]


def same_words(name: str) -> str:
    """One key for 'Leukaemias, Lymphoid' and 'lymphoid leukemia', or 'renal' and 'kidney'."""
    return " ".join(sorted(set(map(_form, words_of(name)))))


def as_cancer(name: str) -> str:
    words = same_words(name).split()
    return " ".join(sorted({"cancer" if word in _TUMOUR else word for word in words}))


@lru_cache(1 << 15)
def _form(word: str) -> str:
    """The singular, in American spelling, and an organ by its noun."""
    word = re.sub(r"[ao]e(?=\w\w)", "e", word).replace("tumour", "tumor")
    word = re.sub("oses$", "osis", re.sub("ies$", "y", _ORGANS.get(word, word)))
    return re.sub(r"(?<=\w{2}[^sui])s$", "", word)
