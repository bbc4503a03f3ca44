"""A run's mean volume to the tissue maps, with ANTs at 3 mm."""

import tempfile
from pathlib import Path
from typing import Any

import ants
import nibabel
import numpy as np
from features import Array
from nibabel.processing import resample_from_to
from scipy import ndimage
from scipy.spatial.transform import Rotation

FLIP = np.diag([-1.0, -1, 1, 1])  # ITK's axes point left and back
ants.config.set_ants_deterministic()


def moved(affine: Array, points: Array) -> Array:
    return np.asarray(points @ affine[:3, :3].T + affine[:3, 3])


def ants_image(values: Array, affine: Array) -> Any:
    placed = FLIP @ affine
    spacing = np.linalg.norm(placed[:3, :3], axis=0)
    return ants.from_numpy(
        np.asarray(values, np.float32),
        origin=list(placed[:3, 3]),
        spacing=list(spacing),
        direction=placed[:3, :3] / spacing,
    )


class Template:
    """Is an echo-planar image made of the maps, cut close to the brain to spare ANTs work."""

    def __init__(self, tissue: str, atlas_path: str) -> None:
        atlas = nibabel.Nifti1Image.from_filename(atlas_path)
        (box,) = ndimage.find_objects(
            ndimage.binary_dilation(atlas.get_fdata() > 0, iterations=4).astype(int)
        )
        atlas = atlas.slicer[box]
        grey, white, fluid = (
            resample_from_to(  # type: ignore[no-untyped-call]
                nibabel.load(next(Path(tissue).glob(f"*label-{kind}_probseg.nii.gz"))),
                atlas,
                order=1,
            ).get_fdata()
            for kind in ("GM", "WM", "CSF")
        )
        self.image = ants_image(grey + 0.8 * white + 1.25 * fluid, atlas.affine)
        self.coarse = ants.resample_image(ants.smooth_image(self.image, 3), (6, 6, 6))
        # The points that are carried to a run are the regions', and with the label 0 those of noise.
        labels = np.rint(atlas.get_fdata()).astype(int)
        deep = ndimage.binary_erosion(grey + white + fluid > 0.5, iterations=7)
        noise = (ndimage.gaussian_filter(white, 0.6) > 0.975) | (deep & (fluid > 0.95))
        self.chosen = (labels > 0) | noise
        self.labels, self.regions = labels[self.chosen], labels.max()
        self.points = moved(FLIP @ atlas.affine, np.argwhere(self.chosen))

    def register(self, mean: Array, affine: Array) -> list[str]:
        """Starts from three pitches, since from one the fit can land 16 mm off."""
        image = ants_image(mean, affine)
        image = ants.n4_bias_field_correction(image, mask=ants.get_mask(image))
        # Before that correction, a strong coil's mask lacks the middle of the brain.
        image = image * ants.morphology(ants.get_mask(image), "dilate", 1)
        fits = [self.rough_fit(image, pitch) for pitch in (-20, 0, 20)]
        best = min(
            fits,
            key=lambda fit: ants.image_mutual_information(
                self.coarse, fit["warpedmovout"]
            ),
        )
        return list(
            ants.registration(
                self.image, image, "SyN", initial_transform=best["fwdtransforms"][0]
            )["fwdtransforms"]
        )

    def rough_fit(self, image: Any, pitch: float) -> Any:
        centre = np.array(ants.get_center_of_mass(self.coarse))
        pose = ants.create_ants_transform(
            matrix=Rotation.from_euler("x", pitch, degrees=True).as_matrix(),
            center=centre,
            translation=ants.get_center_of_mass(image) - centre,
        )
        path = str(Path(tempfile.gettempdir(), "start.mat"))
        ants.write_transform(pose, path)
        return ants.registration(
            self.coarse,
            image,
            "Similarity",
            initial_transform=path,
            aff_iterations=(100, 50),
            aff_shrink_factors=(2, 1),
            aff_smoothing_sigmas=(1, 0),
        )

    def carry(self, fit: list[str], affine: Array) -> Array:
        """Returns where the points lie among a run's voxels, a column each."""
        warp, linear = ants.image_read(fit[0]).numpy(), ants.read_transform(fit[1])
        matrix, shift = linear.parameters[:9].reshape(3, 3), linear.parameters[9:]
        centre = linear.fixed_parameters
        placed = (self.points + warp[self.chosen] - centre) @ matrix.T + centre + shift
        return moved(np.linalg.inv(FLIP @ affine), placed).T
