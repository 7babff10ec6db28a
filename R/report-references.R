# The papers that a methods text can cite, by the words that cite them.

references <- c(
  "Ablin et al. 2018" = "Ablin P, Cardoso JF, Gramfort A (2018). Faster
    independent component analysis by preconditioning with Hessian
    approximations. IEEE Transactions on Signal Processing 66, 4040-4049.",
  "Allen et al. 2014" = "Allen EA, Damaraju E, Plis SM, Erhardt EB, Eichele T,
    Calhoun VD (2014). Tracking whole-brain connectivity dynamics in the resting
    state. Cerebral Cortex 24, 663-676.",
  "Baggio et al. 2018" = "Baggio HC, Abos A, Segura B, et al. (2018).
    Statistical inference in brain graphs using threshold-free network-based
    statistics. Human Brain Mapping 39, 2289-2302.",
  "Beckmann and Smith 2004" = "Beckmann CF, Smith SM (2004). Probabilistic
    independent component analysis for functional magnetic resonance imaging.
    IEEE Transactions on Medical Imaging 23, 137-152.",
  "Benjamini and Hochberg 1995" = "Benjamini Y, Hochberg Y (1995). Controlling
    the false discovery rate: a practical and powerful approach to multiple
    testing. Journal of the Royal Statistical Society B 57, 289-300.",
  "Bullmore et al. 1999" = "Bullmore ET, Suckling J, Overmeyer S, Rabe-Hesketh
    S, Taylor E, Brammer MJ (1999). Global, voxel, and cluster tests, by theory
    and permutation, for a difference between two groups of structural MR
    images of the brain. IEEE Transactions on Medical Imaging 18, 32-42.",
  "Desikan et al. 2006" = "Desikan RS, S\u00e9gonne F, Fischl B, et al. (2006).
    An automated labeling system for subdividing the human cerebral cortex on
    MRI scans into gyral based regions of interest. NeuroImage 31, 968-980.",
  "Du and Fan 2013" = "Du Y, Fan Y (2013). Group information guided ICA for
    fMRI data analysis. NeuroImage 69, 157-197.",
  "Hyv\u00e4rinen 1999" = "Hyv\u00e4rinen A (1999). Fast and robust fixed-point
    algorithms for independent component analysis. IEEE Transactions on Neural
    Networks 10, 626-634.",
  "Ledoit and Wolf 2004" = "Ledoit O, Wolf M (2004). A well-conditioned
    estimator for large-dimensional covariance matrices. Journal of Multivariate
    Analysis 88, 365-411.",
  "MacKinnon and White 1985" = "MacKinnon JG, White H (1985). Some
    heteroskedasticity-consistent covariance matrix estimators with improved
    finite sample properties. Journal of Econometrics 29, 305-325.",
  "Nichols 2017" = "Nichols TE (2017). Notes on creating a standardized version
    of DVARS. arXiv:1704.01469.",
  "Nickerson et al. 2017" = "Nickerson LD, Smith SM, \u00d6ng\u00fcr D,
    Beckmann CF (2017). Using dual regression to investigate network shape and
    amplitude in functional connectivity analyses. Frontiers in Neuroscience
    11, 115.",
  "Power et al. 2012" = "Power JD, Barnes KA, Snyder AZ, Schlaggar BL, Petersen
    SE (2012). Spurious but systematic correlations in functional connectivity
    MRI networks arise from subject motion. NeuroImage 59, 2142-2154.",
  "Prichard and Theiler 1994" = "Prichard D, Theiler J (1994). Generating
    surrogate data for time series with several simultaneously measured
    variables. Physical Review Letters 73, 951-954.",
  "Pruim et al. 2015" = "Pruim RHR, Mennes M, van Rooij D, Llera A, Buitelaar
    JK, Beckmann CF (2015). ICA-AROMA: a robust ICA-based strategy for removing
    motion artifacts from fMRI data. NeuroImage 112, 267-277.",
  "Smith and Nichols 2009" = "Smith SM, Nichols TE (2009). Threshold-free
    cluster enhancement: addressing problems of smoothing, threshold dependence
    and localisation in cluster inference. NeuroImage 44, 83-98.",
  "Varoquaux et al. 2010" = "Varoquaux G, Baronnet F, Kleinschmidt A, Fillard P,
    Thirion B (2010). Detection of brain functional-connectivity difference in
    post-stroke patients using group-level covariance modeling. Medical Image
    Computing and Computer-Assisted Intervention, 200-208.",
  "Westfall and Young 1993" = "Westfall PH, Young SS (1993). Resampling-based
    multiple testing: examples and methods for p-value adjustment. Wiley.",
  "Winkler et al. 2014" = "Winkler AM, Ridgway GR, Webster MA, Smith SM,
    Nichols TE (2014). Permutation inference for the general linear model.
    NeuroImage 92, 381-397.",
  "Yeo et al. 2011" = "Yeo BTT, Krienen FM, Sepulcre J, et al. (2011). The
    organization of the human cerebral cortex estimated by intrinsic functional
    connectivity. Journal of Neurophysiology 106, 1125-1165.",
  "Zalesky et al. 2010" = "Zalesky A, Fornito A, Bullmore ET (2010).
    Network-based statistic: identifying differences in brain networks.
    NeuroImage 53, 1197-1207."
)
