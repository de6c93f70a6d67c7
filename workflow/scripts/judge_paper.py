from nca_core.io.output import write_table
from nca_core.io.results import read_records
from nca_core.pipeline.job import job
from nca_core.studies.isnca_paper.verdicts import Evidence, judge

with job(snakemake):
    evidence = [
        Evidence(read_records(path), **origin)
        for path, origin in zip(snakemake.input, snakemake.params.origins, strict=True)
    ]
    write_table(judge(evidence), snakemake.output[0])
