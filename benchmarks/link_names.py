"""How many of LncRNADisease's disease names are matched, and how many wrongly.

The first check is a random sample of the names that were given another name or a parent. Its
verdicts, in link_names.tsv, are model-labelled. The second needs no labels: it hides some of the
ontology's own synonyms, and asks the rules for their terms.
"""

from dataclasses import replace
from pathlib import Path

import pandas as pd
from timing import real_data

from nca_core.io.catalogue import fetch
from nca_core.links.diseases import read_lncrnadisease
from nca_core.links.name_rules import plain
from nca_core.links.ontology import place_diseases, read_ontology

SAMPLE, HIDDEN = 60, 2000


def check_sample(names, ontology):
    matches = place_diseases(names, ontology).matches
    titles = matches["id"].map(ontology.terms.set_index("id")["name"])
    outcome = titles.notna().map({True: "a term", False: "under a term"})
    rules = matches["rule"].str.split(":").str[0]
    print(pd.crosstab(rules, outcome.where(matches["matched"], "unmatched"), margins=True))
    matches["given"] = titles.fillna(matches["rule"].str.split(": ").str[-1])
    changed = matches[matches["matched"] & (matches["rule"] != "name")]
    sample = changed.sample(SAMPLE, random_state=0)[["name", "given"]]
    sample["name"] = sample["name"].str.split().str.join(" ")
    labels = pd.read_csv(Path(__file__).with_suffix(".tsv"), sep="\t")
    judged = sample.merge(labels, how="left").fillna({"verdict": "not judged"})
    print(f"{SAMPLE} of {len(changed)}:", judged["verdict"].value_counts().to_dict())
    print(judged[judged["verdict"] != "right"].to_csv(sep="\t", index=False))


def check_synonyms(ontology):
    """Only names that belong to one term are hidden, so that each has one right answer."""
    synonyms = ontology.synonyms
    keys = pd.concat([synonyms["name"], ontology.terms["name"]]).map(plain)
    hidden = synonyms[~keys.duplicated(keep=False).iloc[: len(synonyms)]]
    hidden = hidden.sample(HIDDEN, random_state=0)
    rest = replace(ontology, synonyms=synonyms.drop(hidden.index))
    placed = place_diseases(hidden["name"], rest)
    found = placed.matches.set_index("name").loc[hidden["name"]]
    lineages = place_diseases({*hidden["id"], *found["id"][found["matched"]]}, ontology).ancestors
    above = set(map(tuple, lineages.to_numpy()))
    found_above = placed.ancestors.groupby("id")["ancestor"].agg(set)
    terms = set(ontology.terms["id"])

    def outcome(true, given, matched):
        if not matched:
            return "unmatched"
        if given not in terms:
            is_right = all((true, up) in above for up in found_above[given] & terms)
            return "under the term or a broader one" if is_right else "under another term"
        if given == true:
            return "the term"
        is_kin = (true, given) in above or (given, true) in above
        return "merged with a broader or narrower term" if is_kin else "merged with another term"

    print(pd.Series(map(outcome, hidden["id"], found["id"], found["matched"])).value_counts())


if __name__ == "__main__" and (data := real_data()):
    terms = read_ontology(fetch("disease_ontology", data / "mirror"))
    records = read_lncrnadisease(fetch("lncrnadisease", data / "mirror"))
    check_sample(records.query("species == 'Homo sapiens'")["disease"], terms)
    check_synonyms(terms)
