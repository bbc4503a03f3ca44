"""Save one series in the current folder, in the ways that NumPy and SciPy can."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import savemat

series = (np.arange(300, 660) ** 2 % 127).reshape(30, 12)
beside: dict[str, Any] = {
    "tr": 2.0,
    "labels": np.arange(12),
    "centres": np.ones((12, 3)),
    "site": "Pitt",
    "mask": series > 60,
    "spectrum": series * 1j,
    "options": {"band": [0.01, 0.1]},
}
only_matlab = {"graph": sparse.eye(12), "names": np.array(["a", "bc"], dtype=object)}
for kind in ["f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "sevenths"]:
    x = series / 7 if kind == "sevenths" else series.astype(kind)
    np.savez(f"{kind}-stored.npz", x)
    np.savez_compressed(f"{kind}-deflated.npz", **beside, series=x.T)
    savemat(f"{kind}-plain.mat", {"x": x, **beside, **only_matlab})
    savemat(
        f"{kind}-zlib.mat", {**beside, **only_matlab, "x": x.T}, do_compression=True
    )
savemat("level4", {"x": series / 7}, appendmat=False, format="4")
