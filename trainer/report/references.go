package report

// references are listed if a methods paragraph holds their citation. They are in alphabetical order.
var references = []struct{ citation, source string }{
	{"Breiman, 2001", "Breiman L (2001). Random forests. Machine Learning 45(1):5–32."},
	{"Cortes and Vapnik, 1995", "Cortes C, Vapnik V (1995). Support-vector networks. Machine Learning 20(3):273–297."},
	{"Craddock et al., 2012", "Craddock RC, James GA, Holtzheimer PE, Hu XP, Mayberg HS (2012). A whole brain fMRI atlas generated via spatially constrained spectral clustering. Human Brain Mapping 33(8):1914–1928."},
	{"Craddock et al., 2013", "Craddock C, Sikka S, Cheung B, et al. (2013). Towards automated analysis of connectomes: the Configurable Pipeline for the Analysis of Connectomes (C-PAC). Frontiers in Neuroinformatics, conference abstract. doi:10.3389/conf.fninf.2013.09.00042."},
	{"Esteban et al., 2019", "Esteban O, Markiewicz CJ, Blair RW, et al. (2019). fMRIPrep: a robust preprocessing pipeline for functional MRI. Nature Methods 16(1):111–116."},
	{"Hanley and McNeil, 1982", "Hanley JA, McNeil BJ (1982). The meaning and use of the area under a receiver operating characteristic (ROC) curve. Radiology 143(1):29–36."},
	{"Hoerl and Kennard, 1970", "Hoerl AE, Kennard RW (1970). Ridge regression: biased estimation for nonorthogonal problems. Technometrics 12(1):55–67."},
	{"Ledoit and Wolf, 2004", "Ledoit O, Wolf M (2004). A well-conditioned estimator for large-dimensional covariance matrices. Journal of Multivariate Analysis 88(2):365–411."},
	{"Ojala and Garriga, 2010", "Ojala M, Garriga GC (2010). Permutation tests for studying classifier performance. Journal of Machine Learning Research 11:1833–1863."},
	{"Phipson and Smyth, 2010", "Phipson B, Smyth GK (2010). Permutation p-values should never be zero: calculating exact p-values when permutations are randomly drawn. Statistical Applications in Genetics and Molecular Biology 9(1):39."},
	{"Platt, 1999", "Platt J (1999). Probabilistic outputs for support vector machines and comparisons to regularized likelihood methods. In: Advances in Large Margin Classifiers, MIT Press, 61–74."},
	{"Sherkatghanad et al., 2020", "Sherkatghanad Z, et al. (2020). Automated detection of autism spectrum disorder using a convolutional neural network. Frontiers in Neuroscience 13:1325."},
	{"Tzourio-Mazoyer et al., 2002", "Tzourio-Mazoyer N, Landeau B, Papathanassiou D, et al. (2002). Automated anatomical labeling of activations in SPM using a macroscopic anatomical parcellation of the MNI MRI single-subject brain. NeuroImage 15(1):273–289."},
	{"Varoquaux et al., 2010", "Varoquaux G, Baronnet F, Kleinschmidt A, Fillard P, Thirion B (2010). Detection of brain functional-connectivity difference in post-stroke patients using group-level covariance modeling. MICCAI 2010, Lecture Notes in Computer Science 6361:200–208."},
	{"Wilson, 1927", "Wilson EB (1927). Probable inference, the law of succession, and statistical inference. Journal of the American Statistical Association 22(158):209–212."},
}
