"""Every pair of shapes against the oracle. The shapes are about 2 across."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from panda3d.core import LMatrix4f
from shape_oracle import dot_at, gap, gap_along, miss
from shape_zoo import CONVEX, KINDS, POSES, specimen
from shape_zoo import stage as stage

import p3dcollide as pc

TOLERANCE = 1e-6
CONCENTRIC = 1e-4  # the search for the depth of curved shapes on one centre is cut short


def check_pair(a, b):
    first, second = a.pieces, b.pieces
    bounds = gap(first, second)
    is_round = {a.kind, b.kind} & {"sphere", "capsule", "cylinder", "circle"}
    for one, other, ones, others in ((a, b, first, second), (b, a, second, first)):
        distance = one.collider.distance_to(other.collider)
        contact = one.collider.contact(other.collider)
        assert miss(distance, np.maximum(bounds, 0)) <= TOLERANCE
        assert one.collider.overlaps(other.collider) == (distance == 0) == (contact is not None)
        if contact is None:
            assert bounds[1] > 1e-13 or is_round, "touching counts"
            continue
        assert contact.collider is one.collider and contact.other is other.collider
        normal, point = a.stage.seen(contact.normal), a.stage.seen(contact.point)
        assert np.linalg.norm(normal) == pytest.approx(1, abs=TOLERANCE)
        assert gap([dot_at(point)], others)[0] <= TOLERANCE
        if bounds[0] == -np.inf:
            assert contact.depth == np.inf
        elif not {"tiles", "concave polygon"} & {a.kind, b.kind}:  # those two choose their own pieces
            assert miss(-contact.depth, bounds) <= TOLERANCE
        if len(first) == len(second) == 1 and contact.depth < np.inf and "tiles" not in (a.kind, b.kind):
            assert abs(gap_along(ones[0], others[0], normal) + contact.depth) <= TOLERANCE
            if "plane" not in (a.kind, b.kind):
                off = gap([dot_at(point - normal * contact.depth)], ones)[0]
                assert off <= TOLERANCE


def each_pair(stage, thorough, seed, share):
    """Yields the pairs of kinds, each with its own seed: all of them if thorough, else one in `share`."""
    pairs = list(combinations_with_replacement(KINDS, 2))
    for number, kinds in enumerate(pairs):
        if thorough or (number + seed) % share == 0:
            yield kinds, np.random.default_rng([seed, number, stage.dimensions, int(stage.planar[1, 1])])
            stage.root.node().remove_all_children()


@pytest.mark.heavy
@pytest.mark.parametrize("pose", POSES)
def test_random_poses(stage, pose, thorough):
    for kinds, rng in each_pair(stage, thorough, POSES.index(pose), 1 if pose == "affine" else 3):
        check_pair(*[specimen(kind, rng, stage, pose, 0.8) for kind in kinds])


@pytest.mark.heavy
@pytest.mark.parametrize("pose", ["affine", "aligned"])
def test_concentric(stage, pose, thorough):
    for kinds, rng in each_pair(stage, thorough, 10 + POSES.index(pose), 6):
        check_pair(*[specimen(kind, rng, stage, pose, 0) for kind in kinds])


@pytest.mark.heavy
@pytest.mark.parametrize("pose", ["affine", "rigid"])
def test_barely_touching(stage, pose, thorough):
    """Parted by their own contact, two shapes touch as nearly as float32 can place them."""
    for kinds, rng in each_pair(stage, thorough, 20 + POSES.index(pose), 3):
        if set(kinds) <= set(CONVEX):
            a, b = [specimen(kind, rng, stage, pose, 0.2) for kind in kinds]
            if contact := a.collider.contact(b.collider):
                matrix = np.array(a.collider.get_mat(), float)
                a.put(matrix[:3, :3], matrix[3, :3] + np.array(contact.normal) * contact.depth)
                assert miss(0, gap(a.pieces, b.pieces)) <= TOLERANCE
                check_pair(a, b)


@pytest.mark.parametrize("kind", KINDS)
def test_closest_point(stage, kind, thorough):
    rng = np.random.default_rng(KINDS.index(kind))
    for pose in POSES * (5 if thorough else 1):
        shape, point = specimen(kind, rng, stage, pose, 0.3), rng.normal(size=3) * rng.choice([0.3, 1.5])
        closest = stage.seen(shape.collider.closest_point(point))
        bounds = np.maximum(gap([dot_at(point @ stage.view)], shape.pieces), 0)
        assert miss(np.linalg.norm(closest - point @ stage.view), bounds) <= TOLERANCE
        assert gap([dot_at(closest)], shape.pieces)[0] <= TOLERANCE


@pytest.mark.heavy
@pytest.mark.parametrize("kind", [pc.SphereCollider, pc.CapsuleCollider, pc.CylinderCollider])
def test_the_depth_on_the_axis_of_a_cylinder(stage, kind):
    cylinder, other = pc.CylinderCollider(0.5, 3, parent=stage.root), kind(0.5, parent=stage.root)
    other.set_mat(LMatrix4f.rotate_mat(17, tuple(stage.upright[2])))
    assert cylinder.contact(other).depth == pytest.approx(1, abs=TOLERANCE)


@pytest.mark.heavy
@pytest.mark.parametrize("stretch", [1.00001, 1.001, 1.01, 1.1, 2])
def test_the_depth_of_round_shapes_on_one_centre(stage, stretch):
    """The worst case for the depth search: every way out is nearly as short. It may only overstate."""
    rng = np.random.default_rng(0)
    for _ in range(10):
        a, b = [pc.SphereCollider(1, parent=stage.root) for _ in range(2)]
        a.set_hpr_scale(tuple(rng.uniform(0, 360, 3)), (stretch, 1, 1))
        b.set_pos(*rng.normal(size=3) * rng.choice([0, 1e-3]))
        matrix, between = (
            np.array(a.get_mat(), float)[:3, :3] @ stage.view,
            -np.array(b.get_pos()) @ stage.view,
        )
        contact = a.contact(b)
        axes = np.linalg.svd(matrix)[2]
        normals = np.vstack([stage.seen(contact.normal), axes, rng.normal(size=(2000, stage.dimensions))])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        depths = 1 + np.linalg.norm(normals @ matrix.T, axis=1) - normals @ between
        assert contact.depth == pytest.approx(depths[0], abs=2 * TOLERANCE)
        assert contact.depth <= depths.min() + CONCENTRIC
