"""The full reference behind each short citation. A DOI is given only where it was confirmed."""

REFERENCES = {
    "Anders and Huber 2010": "Anders S, Huber W (2010). Differential expression analysis for "
    "sequence count data. Genome Biology 11:R106. doi:10.1186/gb-2010-11-10-r106",
    "Ballman et al. 2004": "Ballman KV, Grill DE, Oberg AL, Therneau TM (2004). Faster cyclic "
    "loess: normalizing RNA arrays via linear models. Bioinformatics 20:2778-2786.",
    "Bao et al. 2019": "Bao Z, Yang Z, Huang Z, Zhou Y, Cui Q, Dong D (2019). LncRNADisease 2.0: "
    "an updated database of long non-coding RNA-associated diseases. Nucleic Acids Research "
    "47:D1034-D1037.",
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false "
    "discovery rate: a practical and powerful approach to multiple testing. Journal of the Royal "
    "Statistical Society B 57:289-300.",
    "Biswas et al. 2017": "Biswas AK, Kim D, Kang M, Ding C, Gao JX (2017). Stable solution to "
    "l2,1-based robust inductive matrix completion and its application in linking long noncoding "
    "RNAs to human diseases. BMC Medical Genomics 10(Suppl 5):77.",
    "Bolstad et al. 2003": "Bolstad BM, Irizarry RA, Astrand M, Speed TP (2003). A comparison of "
    "normalization methods for high density oligonucleotide array data based on variance and "
    "bias. Bioinformatics 19:185-193.",
    "Bovolenta et al. 2012": "Bovolenta LA, Acencio ML, Lemke N (2012). HTRIdb: an open-access "
    "database for experimentally verified human transcriptional regulation interactions. BMC "
    "Genomics 13:405.",
    "Chang et al. 2008": "Chang C, Ding Z, Hung YS, Fung PCW (2008). Fast network component "
    "analysis (FastNCA) for gene regulatory network reconstruction from microarray data. "
    "Bioinformatics 24:1349-1358.",
    "Cox 1972": "Cox DR (1972). Regression models and life-tables. Journal of the Royal "
    "Statistical Society B 34:187-220.",
    "Essaghir et al. 2010": "Essaghir A, Toffalini F, Knoops L, Kallin A, van Helden J, Demoulin "
    "JB (2010). Transcription factor regulation can be accurately predicted from the presence of "
    "target gene signatures in microarray gene expression data. Nucleic Acids Research 38:e120.",
    "Garcia-Alonso et al. 2019": "Garcia-Alonso L, Holland CH, Ibrahim MM, Turei D, Saez-Rodriguez "
    "J (2019). Benchmark and integration of resources for the estimation of human transcription "
    "factor activities. Genome Research 29:1363-1375.",
    "Genovese et al. 2006": "Genovese CR, Roeder K, Wasserman L (2006). False discovery control "
    "with p-value weighting. Biometrika 93:509-524.",
    "Han et al. 2018": "Han H, Cho JW, Lee S, et al. (2018). TRRUST v2: an expanded reference "
    "database of human and mouse transcriptional regulatory interactions. Nucleic Acids Research "
    "46:D380-D386.",
    "Himes et al. 2014": "Himes BE, Jiang X, Wagner P, et al. (2014). RNA-Seq transcriptome "
    "profiling identifies CRISPLD2 as a glucocorticoid responsive gene that modulates cytokine "
    "function in airway smooth muscle cells. PLoS ONE 9:e99625.",
    "Holland et al. 2020": "Holland CH, Szalai B, Saez-Rodriguez J (2020). Transfer of regulatory "
    "knowledge from human to mouse for functional genomics analysis. Biochimica et Biophysica "
    "Acta, Gene Regulatory Mechanisms 1863:194431.",
    "Jayavelu et al. 2015": "Jayavelu ND, Aasgaard LS, Bar N (2015). Iterative sub-network "
    "component analysis enables reconstruction of large scale genetic networks. BMC "
    "Bioinformatics 16:366. doi:10.1186/s12859-015-0768-9",
    "Keenan et al. 2019": "Keenan AB, Torre D, Lachmann A, et al. (2019). ChEA3: transcription "
    "factor enrichment analysis by orthogonal omics integration. Nucleic Acids Research "
    "47:W212-W224.",
    "Lamoureux et al. 2023": "Lamoureux CR, Decker KT, Sastry AV, et al. (2023). A multi-scale "
    "expression and regulation knowledge base for Escherichia coli. Nucleic Acids Research "
    "51:10176-10193.",
    "Liao et al. 2003": "Liao JC, Boscolo R, Yang YL, Tran LM, Sabatti C, Roychowdhury VP (2003). "
    "Network component analysis: reconstruction of regulatory signals in biological systems. "
    "Proceedings of the National Academy of Sciences 100:15522-15527.",
    "Liberzon et al. 2015": "Liberzon A, Birger C, Thorvaldsdottir H, Ghandi M, Mesirov JP, Tamayo "
    "P (2015). The Molecular Signatures Database hallmark gene set collection. Cell Systems "
    "1:417-425.",
    "Monteiro et al. 2020": "Monteiro PT, Oliveira J, Pais P, et al. (2020). YEASTRACT+: a portal "
    "for cross-species comparative genomics of transcription regulation in yeasts. Nucleic Acids "
    "Research 48:D642-D649.",
    "Mueller-Dott et al. 2023": "Mueller-Dott S, Tsirvouli E, Vazquez M, et al. (2023). Expanding "
    "the coverage of regulons from high-confidence prior knowledge for accurate estimation of "
    "transcription factor activities. Nucleic Acids Research 51:10934-10949.",
    "Noor et al. 2013": "Noor A, Ahmad A, Serpedin E, Nounou M, Nounou H (2013). ROBNCA: robust "
    "network component analysis for recovering transcription factor activities. Bioinformatics "
    "29:2410-2418.",
    "Pletscher-Frankild et al. 2015": "Pletscher-Frankild S, Palleja A, Tsafou K, Binder JX, "
    "Jensen LJ (2015). DISEASES: text mining and data integration of disease-gene associations. "
    "Methods 74:83-89.",
    "Schubert et al. 2018": "Schubert M, Klinger B, Kluenemann M, et al. (2018). "
    "Perturbation-response genes reveal signaling footprints in cancer gene expression. Nature "
    "Communications 9:20.",
    "Simes 1986": "Simes RJ (1986). An improved Bonferroni procedure for multiple tests of "
    "significance. Biometrika 73:751-754.",
    "Smyth 2004": "Smyth GK (2004). Linear models and empirical Bayes methods for assessing "
    "differential expression in microarray experiments. Statistical Applications in Genetics and "
    "Molecular Biology 3:Article 3. doi:10.2202/1544-6115.1027",
    "Soneson et al. 2015": "Soneson C, Love MI, Robinson MD (2015). Differential analyses for "
    "RNA-seq: transcript-level estimates improve gene-level inferences. F1000Research 4:1521. "
    "doi:10.12688/f1000research.7563.1",
    "Tchourine et al. 2018": "Tchourine K, Vogel C, Bonneau R (2018). Condition-specific modeling "
    "of biophysical parameters advances inference of regulatory networks. Cell Reports "
    "23:376-388.",
    "Tran et al. 2005": "Tran LM, Brynildsen MP, Kao KC, Suen JK, Liao JC (2005). gNCA: a "
    "framework for determining transcription factor activity based on transcriptome: "
    "identifiability and numerical implementation. Metabolic Engineering 7:128-141.",
    "Wang et al. 2015": "Wang X, Alshawaqfeh M, Dang X, Wajid B, Noor A, Qaraqe M, Serpedin E "
    "(2015). An overview of NCA-based algorithms for transcriptional regulatory network "
    "inference. Microarrays 4:596-617. PMC4996402.",
}


def references_in(text: str) -> list[str]:
    """Those of every citation in the text, by their first authors."""
    return [reference for citation, reference in REFERENCES.items() if citation in text]
