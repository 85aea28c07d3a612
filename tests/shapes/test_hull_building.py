"""Hulls against SciPy's."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull, QhullError
from scipy.spatial.transform import Rotation
from shape_oracle import nearest_in_hull

from p3dcollide import ConvexCollider


def check_hull(cloud):
    corners, triangles = ConvexCollider(cloud).hull()
    assert set(map(tuple, corners)) <= set(map(tuple, cloud))
    size = np.ptp(cloud, axis=0).max()
    cloud, corners = cloud - cloud[0], corners - cloud[0]
    try:
        wanted = ConvexHull(cloud)
    except QhullError:
        wanted = None
    if wanted is None or wanted.volume < 1e-10 * size**3:
        assert max(np.linalg.norm(nearest_in_hull(corners - point)) for point in cloud) <= 1e-9 * size
        return
    a, b, c = corners[triangles].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    assert (a * normals).sum() / 6 == pytest.approx(wanted.volume, abs=1e-11 * size**3)
    assert np.linalg.norm(normals, axis=1).sum() / 2 == pytest.approx(wanted.area, rel=1e-9)
    reaches = (wanted.equations[:, :3] @ corners.T).max(axis=1)
    assert np.abs(reaches + wanted.equations[:, 3]).max() <= 1e-9 * size
    starts, ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    edges = np.sort(starts * len(corners) + ends)
    assert np.array_equal(edges, np.sort(ends * len(corners) + starts)) and np.diff(edges).all()


@pytest.mark.heavy
def test_clouds_from_games(data_folder):
    words = np.fromfile(data_folder / "jolt/convex_hulls.bin", "<u4")
    at = count = 0
    while at < len(words):
        end = at + 1 + 3 * int(words[at])
        check_hull(words[at + 1 : end].view("<f4").reshape(-1, 3).astype(float))
        at, count = end, count + 1
    assert count == 6755


@pytest.mark.parametrize("thickness", [1, 1e-4, 1e-8, 1e-12, 0])
@pytest.mark.parametrize("thin_axes", [1, 2, 3])
@pytest.mark.parametrize("is_turned", [False, True])
def test_lattices_with_repeated_and_coplanar_points(thickness, thin_axes, is_turned):
    rng = np.random.default_rng(thin_axes)
    cloud = rng.integers(-2, 3, (60, 3)) * np.where(np.arange(3) < thin_axes, thickness, 1.0)
    check_hull(cloud @ Rotation.random(rng=rng).as_matrix() if is_turned else cloud)


@pytest.mark.heavy
def test_every_point_of_a_sphere_is_a_corner():
    cloud = np.random.default_rng(0).normal(size=(2000, 3))
    cloud /= np.linalg.norm(cloud, axis=1, keepdims=True)
    check_hull(cloud)
    assert len(ConvexCollider(cloud).hull()[0]) == 2000
