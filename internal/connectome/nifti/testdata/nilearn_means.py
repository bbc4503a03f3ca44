"""Save noisy scans beside an atlas image, and print nilearn's region means of each."""

import json
import sys
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nilearn.maskers import NiftiLabelsMasker

Image: Any = nib.Nifti1Image
atlas: Any = nib.load(sys.argv[1])
two_mm = np.array([[-2.0, 0, 0, 90], [0, 2, 0, -126], [0, 0, 2, -72], [0, 0, 0, 1]])
random = np.random.default_rng(1)
means: dict[str, list[float]] = {}
for name, shape, affine, dtype in [
    ("own-grid.nii.gz", atlas.shape, atlas.affine, "f4"),
    ("2mm.nii", (91, 109, 91), two_mm, "f4"),
    ("2mm-scaled.nii", (91, 109, 91), two_mm, "i2"),
]:
    voxels = random.normal(100, 20, size=(*shape, 3))
    if dtype == "f4":
        voxels[random.random(voxels.shape) < 0.01] = np.nan
    path = Path(sys.argv[2], name)
    Image(voxels, affine, dtype=np.dtype(dtype)).to_filename(path)
    masker = NiftiLabelsMasker(atlas, standardize=None, reports=False)
    means[name] = masker.fit_transform(path).ravel().tolist()
json.dump(means, sys.stdout)
