"""The strategies in NumPy, on the columns that nilearn's load_confounds picks.

Usage: oracle.py TABLE...

For each table it prints a line of JSON: a made-up series, and for each strategy
the regressors, the volumes that are kept, and their denoised values.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from nilearn.interfaces.fmriprep import load_confounds
from numpy.typing import NDArray

Array = NDArray[Any]
TR = 2.0


def band_pass(series: Array) -> Array:
    n = 2 ** int(np.ceil(np.log2(len(series))))
    hertz = np.abs(np.fft.fftfreq(n, TR))[:, None]
    spectrum = np.fft.fft(series, n, axis=0) * ((hertz >= 0.01) & (hertz <= 0.1))
    return np.fft.ifft(spectrum, axis=0).real[: len(series)]


def denoised(series: Array, regressors: Array, kept: Array, filtered: bool) -> Array:
    design = np.column_stack([regressors[kept], kept, kept**2])
    design = (design - design.mean(axis=0)) / design.std(axis=0)
    centred = series[kept] - series[kept].mean(axis=0)
    rest = centred - design @ np.linalg.lstsq(design, centred, rcond=None)[0]
    if filtered:
        span = np.arange(kept[0], kept[-1] + 1)
        bridged = np.column_stack([np.interp(span, kept, x) for x in rest.T])
        rest = band_pass(bridged)[kept - kept[0]]
    return np.asarray(rest)


def answers(image: str) -> dict[str, Any]:
    def load(*parts: str, **options: Any) -> Any:
        return load_confounds(image, parts, demean=False, **options)

    motion = load("motion", motion="basic")[0].to_numpy()
    earlier = np.vstack([np.zeros(6), motion[:-1]])
    components = load("high_pass", "compcor", compcor="anat_combined", n_compcor=5)[0]
    basic = np.hstack(
        [motion, earlier, motion**2, earlier**2, components.filter(like="comp_cor")]
    )
    with_global = np.hstack([basic, load("global_signal", global_signal="basic")[0]])
    full = load(
        "motion",
        "wm_csf",
        "global_signal",
        motion="full",
        wm_csf="full",
        global_signal="full",
    )[0]
    still = load("motion", "scrub", scrub=5, fd_threshold=0.5, std_dvars_threshold=1.5)[
        1
    ]
    every = np.arange(len(motion))
    random = np.random.default_rng(0)
    series = (
        1000
        + random.normal(size=(len(every), 4))
        + with_global @ random.normal(size=(30, 4))
    )
    recipes = {
        "filt_noglobal": (basic, every, True),
        "filt_global": (with_global, every, True),
        "nofilt_noglobal": (basic, every, False),
        "nofilt_global": (with_global, every, False),
        "36p": (full.to_numpy(), every, True),
        "scrubbing": (basic, every if still is None else still, True),
    }
    return {
        "series": series.ravel().tolist(),
        "strategies": {
            name: {
                "regressors": regressors.T.tolist(),
                "kept": kept.tolist(),
                "denoised": denoised(series, regressors, kept, filtered)
                .ravel()
                .tolist(),
            }
            for name, (regressors, kept, filtered) in recipes.items()
        },
    }


def main() -> None:
    for table in map(Path, sys.argv[1:]):
        # nilearn finds a table by way of its image.
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(table, folder)
            shutil.copy(table.with_suffix(".json"), folder)
            run = table.name.split("_desc-")[0]
            image = Path(
                folder, f"{run}_space-MNI152NLin6Asym_desc-preproc_bold.nii.gz"
            )
            image.touch()
            print(json.dumps(answers(str(image))))


if __name__ == "__main__":
    main()
