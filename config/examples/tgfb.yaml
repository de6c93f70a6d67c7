# Your own table of genes: A549 cells after TGF-beta (GEO GSE17708), log10 intensities.
name: tgfb
datasets:
  a549:
    table: data/tgfb_time_course/expression_log10.tsv.gz
    scale: log10
    samples: data/tgfb_time_course/samples.tsv  # columns: sample, time_h
    control: time 0
priors:
  collectri: {source: collectri}
methods:
  anchored: {}
