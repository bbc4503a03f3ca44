"""Save images of many kinds in a folder, and print how nibabel reads them."""

import itertools
import json
import sys
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np

KINDS: list[Any] = [nib.Nifti1Image, nib.Nifti2Image]
TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]
random = np.random.default_rng(1)
expected: dict[str, dict[str, list[float]]] = {}
for kind, order, dtype, form in itertools.product(
    KINDS, "<>", TYPES, ["sform", "qform", "flip"]
):
    affine = np.diag([-2.0, 3.0, 4.0, 1.0])
    if form != "flip":
        affine[:3, :3] = np.linalg.qr(random.normal(size=(3, 3)))[0] * [
            2,
            3,
            random.choice([-4, 4]),
        ]
    affine[:3, 3] = [90, -126, -72]
    # Fractions make nibabel scale the integer types.
    image = kind(
        random.normal(size=(4, 3, 2, 2)),
        None,
        kind.header_class(endianness=order),
        dtype=np.dtype(dtype),
    )
    decoy = np.diag([np.sign(np.linalg.det(affine)), 1, 1, 1])
    image.header.set_qform(decoy if form == "sform" else affine, code=1)
    image.header.set_sform(affine, code=4 if form == "sform" else 0)
    image.header.extensions.append(
        nib.nifti1.Nifti1Extension("comment", b"before the data")
    )
    path = Path(
        sys.argv[1],
        f"{len(expected)}-{dtype}-{form}.nii" + (".gz" if form == "qform" else ""),
    )
    image.to_filename(path)
    saved = kind.from_filename(path)
    expected[path.name] = {
        "Affine": np.asarray(saved.affine)[:3].ravel().tolist(),
        "Values": saved.get_fdata().ravel(order="F").tolist(),
    }
json.dump(expected, sys.stdout)
