# The ISNCA paper's studies on a GEO series by accession: A549 cells after TGF-beta.
name: gse17708
seed: 1
datasets:
  tgfb:
    geo: GSE17708
    # Times are read from the series' metadata; an untreated sample counts as time 0.
    samples: {time: auto}
    control: time 0
priors:
  tfacts: {source: tfacts}
  htridb: {source: htridb}
methods:
  anchored: {}
studies:
  isnca_paper: {}
