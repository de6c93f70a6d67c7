"""What a column's name says that it holds, under any prefix or suffix."""

import re
from typing import NamedTuple

# Patterns over neighbouring words, joined and in lower case. The first kind that matches stands.
_ANYWHERE = {
    "detection": r"detection(p(val(ue)?s?)?|score)?",
    "p": r"(neg|minus)?(log10)?(adj(usted)?)?(p|q|s)val(ue)?s?(adj(usted)?)?|padj(ust(ed)?)?|adjp"
    r"|fdr|fwer|bonferroni",
    "summary": r"basemean[ab]?|aveexpr|(lfc|logfc|log2fc)se|pct(\d|nz|in|out)|stde(v|rr(or)?)"
    r"|(avg)?nbeads|narrays|(min|max)signal",
    "annotation": r"(gene|tx|transcript|exon|eff(ective)?)?length|(gene|tx|eff)len|chromosome"
    r"|chrom|seqnames?|strand|biotype|description|entrez(gene)?(id)?|geneid|tax(on)?id"
    r"|gc(content|percent|pct)|(percent(age)?|pct)(gene)?gc",
    "log fold change": r"(avg|mean)?(log2?|l2)(fc|foldchanges?|fold|ratio)|lfc",
}
# These could also be part of a sample's name, so the other columns have to bear them out.
_AT_EITHER_END = {
    "position": r"(gene|tx|cds|chr)?(start|end|stop|tss)(pos(ition)?|bp)?|position",
    "chromosome": r"chr",
    "effect": r"coef(ficient)?|estimate|beta|avgdiff",
    "fold change": r"fc|foldchanges?|ratio",
    "test": r"(test|wald|t|z)?stat(istic)?|[tz](score|value)?|scores?",
    "detail": r"b|f|lr|p|ci[lr]?|logcpm|df|auc|pts(rest)?",
    "mean": r"mean|average|avg|median|sum|total",
    "spread": r"sd|se|sem|std|var(iance)?|cv",
    "ids": r"names|genes?",
}
_ALONE = {"annotation": r"width|pos|gc|rank|index|chr|unnamed\d+"}
_NO_EFFECT = {"se", "sd", "ci", "abs", "rank", "lower", "upper", "unshrunk", "unshrunken"}
_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_LONGEST_TERM = 4


class Header(NamedTuple):
    """`BvsA_adj.P.Val` has the kind "p", the term "adjpval" and the subject "bvsa"."""

    kind: str
    term: str
    subject: str


def _compiled(kinds: dict[str, str]) -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<_{at}>{terms})" for at, terms in enumerate(kinds.values())))


_VOCABULARY = [(list(kinds), _compiled(kinds)) for kinds in (_ALONE, _ANYWHERE, _AT_EITHER_END)]


def parse_header(name: str) -> Header:
    """The kind is empty for a name that holds no known term, as a sample's does."""
    words = [word.casefold() for word in _WORD.findall(_HUMP.sub(" ", name[:200]))]
    n = len(words)
    runs = [(a, b) for a in range(n) for b in range(a + 1, min(a + _LONGEST_TERM, n) + 1)]
    places = ([(0, n)], runs, [(a, b) for a, b in runs if a == 0 or b == n])
    for (kinds, pattern), spans in zip(_VOCABULARY, places, strict=True):
        found = [
            (int(match.lastgroup[1:]), a - b, -a, a, b)
            for a, b in spans
            if (match := pattern.fullmatch("".join(words[a:b]))) and match.lastgroup
        ]
        if found:
            # Of the weaker terms, one at the end wins: T_vs_B_t is a t-statistic.
            weak = pattern is _VOCABULARY[-1][1]
            at, _, _, a, b = min(found, key=lambda hit: (weak and hit[-1] < n, hit))
            kind, rest = kinds[at], words[:a] + words[b:]
            if kind == "log fold change" and _NO_EFFECT.intersection(rest[:1] + words[b : b + 1]):
                kind = "summary" if b < n or len(rest) == 1 else kind
            return Header(kind, "".join(words[a:b]), "".join(rest))
    return Header("", "", "".join(words))
