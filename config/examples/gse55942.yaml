# A GEO series by accession: KRAS suppression in HCT116 cells that express LacZ, KRAS or YAP1.
name: kras_suppression
datasets:
  hct116:
    geo: GSE55942
    # The series is on GPL571, whose probe sets are also on GPL96.
    # Without this line, the series' own platform table is downloaded.
    annotation: GPL96
    samples:
      # Titles read "YAP1 ORF, KRAS suppression, rep1". The captured parts name the condition.
      condition: '(\w+ ORF), (KRAS suppression|KRAS not suppressed)'
    control:
      LacZ ORF KRAS suppression: LacZ ORF KRAS not suppressed
      KRAS ORF KRAS suppression: KRAS ORF KRAS not suppressed
      YAP1 ORF KRAS suppression: YAP1 ORF KRAS not suppressed
priors:
  collectri: {source: collectri}
methods:
  anchored: {}
contrasts:
  # Is the response to KRAS suppression another with YAP1 than with LacZ?
  yap1_vs_lacz:
    - [YAP1 ORF KRAS suppression, YAP1 ORF KRAS not suppressed]
    - [LacZ ORF KRAS suppression, LacZ ORF KRAS not suppressed]
