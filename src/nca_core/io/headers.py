"""What a column's name suggests that it holds, under any prefix or suffix.

A sample sheet overrules the name, and so do values that do not bear it out: see `measurements`.
"""

import re
from typing import NamedTuple

# Patterns over neighbouring words, joined and in lower case. The first kind that matches stands.
_ANYWHERE = {
    "detection": r"detection(p(val(ue)?s?)?|score)?|detp",
    "p": r"(neg|minus)?(log10)?(adj(usted)?)?(p|q|s)val(ue)?s?(adj(usted)?)?|padj(ust(ed)?)?|adjp"
    r"|fdr|fwer|bonferroni",
    "summary": r"basemean[ab]?|aveexpr|(lfc|logfc|log2fc)se|pct(\d|nz|in|out)|stde(v|rr(or)?)"
    r"|(avg)?nbeads|narrays|(min|max)signal|ncells|dispersions",
    "annotation": r"(gene|tx|transcript|exon|eff(ective)?)?length|chromosome"
    r"|(gene|tx|exon(ic)?|eff)(len|size|width)"
    r"|chrom|seqnames?|strand|description|entrez(gene)?(id)?|geneid|tax(on)?id"
    r"|gc(content|percent|pct)|(percent(age)?|pct)(gene)?gc|transcriptcount",
    "log fold change": r"(avg|mean)?(log2?|l2)(fc|foldchanges?|fold|ratio)|lfc",
}
# These could also be part of a sample's name, so the other columns have to bear them out.
_AT_EITHER_END = {
    "position": r"(gene|tx|cds|chr)?(start|end|stop|tss)(pos(ition)?|bp)?|position",
    "chromosome": r"chr",
    "effect": r"coef(ficient)?|estimate|beta|avgdiff",
    "fold change": r"fc|foldchanges?|ratio",
    "test": r"(test|wald|t|z)?stat(istic)?|[tz](score|value)?|scores?",
    "probability": r"p|q|prob",
    "detail": r"b|f|lr|ci[lr]?|logcpm|df|auc|pts(rest)?",
    "mean": r"mean|average|avg|median",
    "spread": r"sd|se|sem|std|var(iance)?|cv",
    "ids": r"names|genes?",
}
_ALONE = {"annotation": r"width|pos|gc|rank|index|chr|unnamed\d+", "mean": r"sum|total"}
_ABOUT_AN_EFFECT = re.compile(r"\b(abs|absolute|unshrunk\w*) @|@ (ci\b|(se|sd|rank|lower|upper)$)")
_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[a-z]{4})(?=(log2?(fc|foldchange)|pvalue|padj)$)")
_LONGEST_TERM = 4


class Header(NamedTuple):
    """`BvsA_adj.P.Val` has the kind "p", the term "adjpval" and the subject "bvsa"."""

    kind: str
    term: str
    subject: str


def _compiled(kinds: dict[str, str]) -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<_{at}>{terms})" for at, terms in enumerate(kinds.values())))


_VOCABULARY = [(list(kinds), _compiled(kinds)) for kinds in (_ALONE, _ANYWHERE, _AT_EITHER_END)]


def parse_headers(names: list[str]) -> list[Header]:
    """The kind is empty for a name that holds no known term, as a sample's does.

    Whether `t.A_vs_B` is a t or a B is decided by the comparisons that the other columns name.
    """
    readings = [_readings(name) for name in names]
    tested = {first.subject for first, *_ in readings if first.kind in ("p", "log fold change")}
    return [next((h for h in each if h.subject in tested), each[0]) for each in readings]


def _readings(name: str) -> list[Header]:
    words = [word.casefold() for word in _WORD.findall(_HUMP.sub(" ", name[:200]))]
    n = len(words)
    runs = [(a, b) for a in range(n) for b in range(a + 1, min(a + _LONGEST_TERM, n) + 1)]
    places = ([(0, n)], runs, [(a, b) for a, b in runs if a == 0 or b == n])
    for (kinds, pattern), spans in zip(_VOCABULARY, places, strict=True):
        matches = ((pattern.fullmatch("".join(words[a:b])), a, b) for a, b in spans)
        hits = sorted(
            (int(m.lastgroup[1:]), a - b, a, b) for m, a, b in matches if m and m.lastgroup
        )
        found = []
        for at, _, a, b in hits:
            marked = " ".join([*words[:a], "@", *words[b:]])
            about = kinds[at] == "log fold change" and _ABOUT_AN_EFFECT.search(marked)
            kind = "summary" if about else kinds[at]
            found.append(Header(kind, "".join(words[a:b]), "".join(words[:a] + words[b:])))
        if found:
            return found if spans is places[-1] else found[:1]
    return [Header("", "", "".join(words))]
