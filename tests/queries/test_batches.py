"""Batches against one call at a time, and swarms against brute force."""

import numpy as np
import pytest
from panda3d.core import NodePath

import p3dcollide as pc


@pytest.mark.heavy
@pytest.mark.parametrize("surfaces", [0, 1, 3])
def test_a_batch_big_enough_for_threads_answers_as_single_rays_do(surfaces):
    random = np.random.default_rng(surfaces)
    world = pc.CollisionWorld(NodePath("render"))
    for index in range(surfaces):
        ground = pc.HeightfieldCollider(random.uniform(0, 1, (30, 30)), parent=world.root, one_way=index == 1)
        ground.set_pos_hpr_scale((12 * index, 0, -index), (5 * index, 3, 0), (1, 1, 1 + index))
    for center in random.uniform((0, 0, -3), (30, 30, 3), (40, 3)):
        pc.SphereCollider(1, center=center, parent=world.root, trigger=bool(center[0] < 5))
    origins = random.uniform((0, 0, -4), (30, 30, 6), (12_000, 3))
    ways = random.normal(size=(12_000, 3))
    limits = random.uniform(0, 30, 12_000)
    given = origins.copy(), ways.copy(), limits.copy()
    hits = world.raycast_many(origins, ways, limits)
    singles = [world.raycast(*query) for query in zip(origins, ways, limits, strict=True)]
    assert 500 < hits.hit.sum() < 11_000
    assert [hits.collider(index) for index in range(len(hits))] == [hit and hit.collider for hit in singles]
    assert hits.distance.tolist() == [hit.distance if hit else np.inf for hit in singles]
    for name in ("point", "normal"):
        wanted = [tuple(getattr(hit, name)) if hit else (np.nan,) * 3 for hit in singles]
        np.testing.assert_allclose(getattr(hits, name), wanted, atol=1e-5)
    for before, after in zip(given, (origins, ways, limits), strict=True):
        assert (before == after).all()


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("offset", [0, -1e3, 1e9])
def test_sphere_pairs_of_very_different_sizes(seed, offset):
    random = np.random.default_rng(seed)
    centers = random.normal(size=(300, 3)) * 10.0 ** random.integers(-3, 3, (300, 1)) + offset
    radii = 10 ** random.uniform(-5, seed % 4 - 1, 300) * (random.random(300) > 0.1)
    centers[-20:] = centers[:20]
    gaps = ((centers[:, None] - centers) ** 2).sum(axis=2)
    wanted = np.argwhere(np.triu(gaps <= (radii[:, None] + radii) ** 2, 1))
    assert pc.sphere_pairs(centers, radii).tolist() == wanted.tolist()


@pytest.mark.parametrize("spacing", [0.25, 1, 3])
def test_sphere_pairs_that_just_touch_in_a_lattice(spacing):
    centers = (np.indices((9, 9, 9)).reshape(3, -1).T - 4) * spacing
    assert len(pc.sphere_pairs(centers, spacing / 2)) == 3 * 8 * 9 * 9


def test_a_batch_breaks_a_tie_as_a_single_ray_does():
    world = pc.CollisionWorld(NodePath("render"))
    pc.HeightfieldCollider(np.zeros((3, 3)), parent=world.root)
    pc.BoxCollider(center=(1, 1, -0.5), parent=world.root)
    query = (1.2, 1.1, 5), (0, 0, -1)
    assert world.raycast_many(*query).collider(0) is world.raycast(*query).collider


def test_a_lazy_ignore_that_makes_queries_leaves_the_mask_alone():
    world = pc.CollisionWorld(NodePath("render"))
    near, far = (
        pc.SphereCollider(center=(3 * layer, 0, 0), layer=layer, parent=world.root) for layer in (1, 2)
    )
    lazy = (collider for collider in [near] if world.overlap_point((6, 0, 0)) == [far])
    assert world.raycast((0, 0, 0), (1, 0, 0), mask=1, ignore=lazy) is None
