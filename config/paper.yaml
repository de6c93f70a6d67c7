# The papers, from their own data. docs/papers/isnca.md says what has and has not been run.
name: paper
seed: 1

datasets:
  mcf7:
    geo: GSE13009
    species: human  # so that symbols which have changed since the priors were made are translated
    samples:
      condition:
        EGF: '(?<!no )(?<!without )(EGF(?!R)|epidermal growth factor(?! receptor))'
        HRG: '(?<!no )(?<!without )(HRG|heregulin|NRG|neuregulin)'
        control: 'control|ctrl|untreated|unstimulated|no.?treat|none|(?<![\d.,])0[ _]?(h|min)(?!\d)'
      time: auto
      # Labels that the index of saezlab/footprints confirms. Any disagreement stops the run.
      known:
        GSM325937: [control, 0h]
        GSM325944: [EGF, 0.5h]
        GSM325945: [EGF, 0.5h]
        GSM325948: [EGF, 1h]
        GSM325949: [EGF, 1h]
        GSM325952: [EGF, 2h]
        GSM325953: [EGF, 2h]
        GSM325956: [EGF, 4h]
        GSM325957: [EGF, 4h]
        GSM325958: [EGF, 6h]
        GSM325959: [EGF, 6h]
        GSM325978: [HRG, 0.5h]
        GSM325979: [HRG, 0.5h]
        GSM325982: [HRG, 1h]
        GSM325983: [HRG, 1h]
        GSM325986: [HRG, 2h]
        GSM325987: [HRG, 2h]
        GSM325990: [HRG, 4h]
        GSM325991: [HRG, 4h]
        GSM325992: [HRG, 6h]
        GSM325993: [HRG, 6h]
    control: control

priors:
  tfacts: {source: tfacts}
  htridb: {source: htridb}  # this file has about a third of the published database

methods:
  anchored: {}
  isnca: {priors: [tfacts]}  # our default; the studies below state the published settings

contrasts:
  hrg_vs_egf: [HRG, EGF]

studies:
  isnca_paper: {}

links:
  lncrnadisease:
    source: lncrnadisease
    evaluation: {}
