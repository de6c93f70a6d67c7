# The ISNCA paper's studies on two other time courses. docs/papers/isnca.md gives the verdicts of
# this run, and says where the data are published.
name: tgfb_p53
seed: 1
datasets:
  tgfb: # A549 cells after TGF-beta (GEO GSE17708); gse17708.yaml takes it by accession
    table: data/tgfb_time_course/expression_log10.tsv.gz
    scale: log10
    samples: data/tgfb_time_course/samples.tsv # columns: sample, time_h
    control: time 0
  p53: # MOLT4 cells after irradiation (Barenco et al. 2006), MAS5 intensities
    table: data/p53_time_course/expression_mas5.tsv.gz
    annotation: GPL96
    samples: data/p53_time_course/samples.tsv
    control: time 0
priors:
  tfacts: {source: tfacts}
  # HTRIdb's dump of 2014, with symbols added. `{source: htridb}` downloads its own file.
  htridb_2014: {table: data/networks/htridb_2014_symbols.derived.tsv.gz}
methods: {}
studies:
  isnca_paper: {}
