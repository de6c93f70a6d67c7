# The ISNCA paper's studies on a GEO series by accession: A549 cells after TGF-beta.
# It has been run on a copy of the values under made-up titles, not on GEO's own file.
name: gse17708
seed: 1
datasets:
  tgfb:
    geo: GSE17708
    scale: log10
    samples:
      time: auto # from the series' metadata
      known: # the untreated arrays, whose metadata may give no time
        GSM442026: [all, 0h]
        GSM442027: [all, 0h]
        GSM442028: [all, 0h]
    control: time 0
priors:
  tfacts: {source: tfacts}
  htridb: {source: htridb}
methods:
  anchored: {}
studies:
  isnca_paper: {}
