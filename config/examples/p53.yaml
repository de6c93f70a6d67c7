# Your own table of probes: MOLT4 cells after irradiation (Barenco et al. 2006), MAS5 intensities.
name: p53
datasets:
  molt4:
    table: data/p53_time_course/expression_mas5.tsv.gz
    annotation: GPL96
    samples: data/p53_time_course/samples.tsv  # columns: sample, time_h
    control: time 0
priors:
  tfacts_signed: {source: tfacts_signed}
  collectri: {source: collectri}
methods:
  anchored: {}
