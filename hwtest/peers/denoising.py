"""fMRIPrep's image and confounds to a result, with nilearn's masker and load_confounds."""

import numpy as np
from features import (
    NILEARN,
    Array,
    Job,
    classifying,
    given_whitener,
    shrunk_pearson,
    tangent_at,
)
from images import labels_on_grid
from nilearn.interfaces.fmriprep import load_confounds
from nilearn.maskers import NiftiLabelsMasker
from serve import Peer


def regressors(image: str) -> Array:
    """Returns those of C-PAC's default strategy."""
    table, _ = load_confounds(
        image,
        ("motion", "high_pass", "compcor"),
        motion="basic",
        n_compcor=5,
        demean=False,
    )
    motion = table.filter(regex="^(trans|rot)_").to_numpy()
    return design(motion, table.filter(like="comp_cor").to_numpy())


def design(motion: Array, components: Array) -> Array:
    earlier = np.vstack([np.zeros(6), motion[:-1]])
    time = np.arange(len(motion))
    return np.column_stack(
        [motion, earlier, motion**2, earlier**2, components, time, time**2]
    )


def band_passed(series: Array, tr: float) -> Array:
    n = 1 << (len(series) - 1).bit_length()
    hertz = np.fft.rfftfreq(n, tr)[:, None]
    spectrum = np.fft.rfft(series - series.mean(axis=0), n, axis=0)
    filtered = np.fft.irfft(spectrum * ((hertz >= 0.01) & (hertz <= 0.1)), axis=0)
    return filtered[: len(series)]


def nilearn_masker(job: Job, threads: int) -> Peer:
    """The masker would filter before it regresses, so C-PAC's filter follows it instead."""
    masker = NiftiLabelsMasker(
        labels_on_grid(job), resampling_target=None, standardize=None, reports=False
    ).fit()
    tangent = tangent_at(given_whitener(job, np.float64))

    def extract() -> list[Array]:
        series = masker.transform(
            job["image"], confounds=regressors(job["image"])
        ).astype(float)
        return [tangent(shrunk_pearson(band_passed(series, job["tr"])))]

    return classifying(NILEARN, extract)
