"""Rigid realignment by inverse-compositional Gauss-Newton, since ANTs' takes a second a volume."""

import numpy as np
from features import Array
from scipy import ndimage
from scipy.spatial.transform import Rotation

POINTS = 12_000
SIGMA = 1.4  # millimetres, as are the next two
RADIUS = 50
TOLERANCE = 0.02


def realign(volumes: Array, affine: Array) -> tuple[Array, Array]:
    """Returns each volume's map from the mean's voxels to its own, and its six parameters."""
    sigma = SIGMA / np.linalg.norm(affine[:3, :3], axis=0)

    def smooth(volume: Array) -> Array:
        return np.asarray(ndimage.gaussian_filter(volume, sigma, truncate=2.5))

    reference = smooth(volumes.mean(axis=0))
    head = ndimage.binary_dilation(reference > reference.mean())
    candidates = np.argwhere(head[2:-2, 2:-2, 2:-2]) + 2
    random = np.random.default_rng(1)
    chosen = np.sort(random.permutation(len(candidates))[:POINTS])
    # Between voxels, interpolation blurs the reference as much as any moved volume.
    voxels = candidates[chosen].T + random.uniform(-0.5, 0.5, (3, len(chosen)))

    def at(volume: Array, points: Array) -> Array:
        return np.asarray(
            ndimage.map_coordinates(volume, points, order=1, mode="nearest")
        )

    values = at(reference, voxels)
    halves = np.eye(3)[:, :, None] / 2
    per_voxel = [at(reference, voxels + h) - at(reference, voxels - h) for h in halves]
    centred = affine.copy()
    centred[:3, 3] = -affine[:3, :3] @ voxels.mean(axis=1)
    to_voxels = np.linalg.inv(centred)
    slopes = to_voxels[:3, :3].T @ per_voxel
    arms = (centred[:3, :3] @ voxels + centred[:3, 3:]) / RADIUS
    solver = np.linalg.pinv(
        np.vstack([slopes, np.cross(arms, slopes, axis=0), values]).T
    )

    motion, maps, parameters = np.eye(4), [], []
    for volume in map(smooth, volumes):
        gain = 1.0
        for _ in range(20):
            moved = to_voxels @ motion @ centred
            step = solver @ (
                at(volume, moved[:3, :3] @ voxels + moved[:3, 3:]) / gain - values
            )
            undo = np.eye(4)
            undo[:3, :3] = Rotation.from_rotvec(-step[3:6] / RADIUS).as_matrix()
            undo[:3, 3] = -step[:3]
            motion, gain = motion @ undo, gain * (1 + step[6])
            if abs(step[:6]).max() < TOLERANCE:
                break
        maps.append(to_voxels @ motion @ centred)
        parameters.append(
            [*motion[:3, 3], *Rotation.from_matrix(motion[:3, :3]).as_rotvec()]
        )
    return np.array(maps), np.array(parameters)
