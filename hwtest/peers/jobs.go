package main

import "github.com/boldbox/boldbox/connectome"

var jobs = []job{
	// Scans from the scanner.
	{"DICOM mosaics to the result, against converting and registering alone", 8, rawJob(mosaicExport, "raw:registration_alone")},
	{"DICOM mosaics to the result, against the whole chain", 15, rawJob(mosaicExport, "raw:whole_chain")},
	{"DICOM slices to the result, against converting and registering alone", 8, rawJob(slicesExport, "raw:registration_alone")},
	{"DICOM slices to the result, against the whole chain", 15, rawJob(slicesExport, "raw:whole_chain")},
	{"DICOM mosaics to voxels", 2, voxelsJob(mosaicExport)},
	{"DICOM slices to voxels", 2, voxelsJob(slicesExport)},

	// From files to features and results.
	{"A `.1D` file to its result, `tangent`, CC200", 4, fileJob(connectome.Tangent, cc200Scans, 200, toResult)},
	{"A `.1D` file to its result, `tangent`, CC400", 4, fileJob(connectome.Tangent, cc400Scans, 200, toResult)},
	{"A `.1D` file to its result, `ledoit-wolf`, CC200", 4, fileJob(connectome.LedoitWolf, cc200Scans, 8, toResult)},
	{"A `.1D` file to its result, `ledoit-wolf`, CC400", 4, fileJob(connectome.LedoitWolf, cc400Scans, 8, toResult)},
	{"A `.1D` file to its result and its checksum, `tangent`, CC200", 3, fileJob(connectome.Tangent, cc200Scans, 200, toChecksum)},
	{"Fit and transform CC200, `tangent`, against nilearn's tangent", 20, cohortJob(connectome.Tangent, "features:nilearn_cohort")},
	{"Fit and transform CC200, `tangent`, against the same recipe", 2, cohortJob(connectome.Tangent, "features:numpy_cohort", "features:nilearn_arithmetic_cohort")},
	{"Fit and transform CC200, `ledoit-wolf`", 3, cohortJob(connectome.LedoitWolf, "ledoitwolf:numpy_cohort", "features:nilearn_cohort")},

	// Networks.
	{"`qcnn` int8, CC200, batch 1", 1, alone(randomQCNN, 200)},
	{"`qcnn` int8, CC400, batch 1", 1, alone(randomQCNN, 392)},
	{"`qcnn` int8, CC200, batch 64", 1.2, inBatch(200)},
	{"`rowcnn` int8, CC400", 1, alone(randomRowCNN, 392)},
	{"`qcnn-pruned` int8, CC200", 5, alone(prunedQCNN, 200)},
	{"Vector to result, `compact` against `qcnn`, CC200", 8, compactAgainstQCNN(200)},

	// Training.
	{"An epoch of `qcnn`, CC200, QAT against float", 4, qcnnEpoch.prepare},
	{"An epoch of `rowcnn`, CC400, QAT against float", 6, rowCNNEpoch.prepare},

	// Images.
	{"A `.nii` image to CC200's series", 2, imageJob("scan.nii")},
	{"A `.nii.gz` image to CC200's series", 2, imageJob("scan.nii.gz")},
	{"fMRIPrep's `.nii.gz` and confounds to the result, CC200", 8, denoisingJob},

	// Baselines.
	{"Ten-fold `evaluate` of `ridge` from files, CC200", 5, evaluationJob("ridge")},
	{"Ten-fold `evaluate` of `svm` from files, CC200", 5, evaluationJob("svm")},
}
