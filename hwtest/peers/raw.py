"""A scanner's export to voxels with dcm2niix, and on to a result with ANTs, NumPy and SciPy."""

import json
import os
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path

import dcm2niix
import nibabel
import numpy as np
from denoising import band_passed, design
from features import (
    NUMPY,
    Array,
    Job,
    given_whitener,
    shrunk_pearson,
    tangent_at,
)
from realigning import realign
from registering import Template
from scipy import ndimage, sparse
from scipy.linalg import eigh
from scipy.signal import detrend
from scipy.special import expit
from serve import Peer

DCM2NIIX = f"dcm2niix {version('dcm2niix')}"
ANTS = f"ANTsPy {version('antspyx')}"


class Export:
    """Converts into memory where it can, so that no disk holds dcm2niix back."""

    def __init__(self, job: Job) -> None:
        self.job = job
        memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
        self.scratch = tempfile.TemporaryDirectory(dir=memory)
        self.path = Path(self.scratch.name, "run.nii")
        tempfile.tempdir = self.scratch.name  # for ANTs' transforms

    def convert(self) -> None:
        options = ["-b", "y", "-z", "n", "-p", "n", "-w", "1", "-f", "run", "-o"]
        command = [dcm2niix.bin, *options, self.scratch.name, self.job["export"]]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def load(self) -> tuple[Array, Array]:
        """Returns the volumes, time first, and their affine. Which are steady is given."""
        image = nibabel.Nifti1Image.from_filename(self.path)
        steady = image.dataobj[..., -self.job.get("steady", 0) :]
        return np.moveaxis(np.asarray(steady, np.float32), 3, 0), image.affine

    def slice_times(self) -> Array | None:
        times = json.loads(self.path.with_suffix(".json").read_text()).get(
            "SliceTiming"
        )
        return np.array(times) if times else None


def dcm2niix_alone(job: Job, threads: int) -> Peer:
    """Only writes its image, and is not charged for reading that back."""
    export = Export(job)

    def means_and_centres() -> list[float]:
        volumes, affine = export.load()
        return [
            value
            for volume in volumes.astype(float)
            for value in (
                volume.mean(),
                *(affine @ [*ndimage.center_of_mass(volume), 1])[:3],
            )
        ]

    return Peer(DCM2NIIX, export.convert, means_and_centres)


def sample(volumes: Array, motions: Array, voxels: Array) -> Array:
    """Returns the realigned series of those voxels, a row each."""
    return np.column_stack(
        [
            ndimage.map_coordinates(
                volume, m[:3, :3] @ voxels + m[:3, 3:], order=1, mode="nearest"
            )
            for volume, m in zip(volumes, motions, strict=True)
        ]
    )


def correct_timing(series: Array, slices: Array, lags: Array) -> None:
    """Moves each slice's rows back by its lag, with Lanczos's kernel."""
    time = np.arange(series.shape[1])
    for z, lag in enumerate(lags):
        gaps = time[:, None] - time + lag
        taps = np.sinc(gaps) * np.sinc(gaps / 3) * (abs(gaps) < 3)
        rows = slices == z
        series[rows] = series[rows] @ (taps / taps.sum(axis=0)).astype(np.float32)


def components(noise: Array) -> Array:
    """Is aCompCor."""
    rows = detrend(noise)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6
    n = rows.shape[1]
    return np.asarray(eigh(rows.T @ rows, subset_by_index=(n - 5, n - 1))[1])


def denoised(
    export: Export, template: Template, volumes: Array, affine: Array, places: Array
) -> Array:
    """Returns the regions' series. As ours, it carries them to the run and never warps that."""
    motions, parameters = realign(volumes, affine)
    shape = volumes.shape[1:]
    nearest = np.rint(places).astype(int)
    inside = ((nearest >= 0) & (nearest < np.array(shape)[:, None])).all(axis=0)
    flat = np.ravel_multi_index(tuple(nearest[:, inside]), shape)
    used, columns = np.unique(flat, return_inverse=True)
    voxels = np.array(np.unravel_index(used, shape))
    series = sample(volumes, motions, voxels)
    if (times := export.slice_times()) is not None:
        middle = (times.min() + times.max()) / 2
        correct_timing(series, voxels[2], (times - middle) / export.job["tr"])
    labels = template.labels[inside]
    members = sparse.csr_array(
        (np.ones(len(labels), np.float32), (labels, columns)),
        shape=(template.regions + 1, len(used)),
    )
    regions = (members[1:] @ series).T.astype(float)
    nuisance = design(parameters, components(series[np.unique(columns[labels == 0])]))
    nuisance -= nuisance.mean(axis=0)
    basis = np.linalg.qr(nuisance)[0]
    return band_passed(regions - basis @ (basis.T @ regions), export.job["tr"])


def connectome(series: Array) -> list[float]:
    lower = np.tril_indices(series.shape[1], -1)
    return list(2 * shrunk_pearson(series)[lower])


class Chain:
    def __init__(self, job: Job) -> None:
        self.export, self.template = Export(job), Template(job["tissue"], job["atlas"])

    def register(self) -> None:
        self.export.convert()
        self.volumes, self.affine = self.export.load()
        self.fit = self.template.register(self.volumes.mean(axis=0), self.affine)

    def finish(self) -> Array:
        places = self.template.carry(self.fit, self.affine)
        self.series = denoised(
            self.export, self.template, self.volumes, self.affine, places
        )
        return self.series


def registration_alone(job: Job, threads: int) -> Peer:
    """The rest of the chain is not timed, and runs only to show that the fit is sound."""
    chain = Chain(job)
    return Peer(
        f"{DCM2NIIX} + {ANTS}", chain.register, lambda: connectome(chain.finish())
    )


def whole_chain(job: Job, threads: int) -> Peer:
    chain, tangent = Chain(job), tangent_at(given_whitener(job, np.float64))

    def run() -> float:
        chain.register()
        return float(expit(1e-3 * tangent(shrunk_pearson(chain.finish())).sum()))

    return Peer(f"{DCM2NIIX} + {ANTS} + {NUMPY}", run, lambda: connectome(chain.series))
