# The inputs of the jobs that follow a fit of single cells.


def dataset_settings(wildcards):
    return dataset_of(wildcards).plain()


def translation_files(wildcards):
    """What a job needs to name the genes as the fit did."""
    checks = f"{RESULTS}/{wildcards.dataset}/checks.tsv"
    files = {"network": prior_file(wildcards.prior), "dataset_checks": checks}
    return files | gene_tables(wildcards.dataset)


def scoring_files(wildcards):
    folder = f"{RESULTS}/{wildcards.dataset}"
    return translation_files(wildcards) | {
        "cells": expression_file(wildcards),
        "average": f"{folder}/cells/average.tsv",
        "log_ratios": f"{folder}/log_ratios.tsv",
        "model": f"{folder}/{wildcards.prior}/{wildcards.method}/model.npz",
    }


def parts_of_cells(wildcards):
    """The outputs of the jobs that share a dataset's cells. One job needs no parts."""
    jobs = dataset_of(wildcards).cells.jobs
    folder = f"{RESULTS}/{wildcards.dataset}/{wildcards.prior}/{wildcards.method}/parts"
    return [f"{folder}/{part + 1}-of-{jobs}.f32" for part in range(jobs) if jobs > 1]
