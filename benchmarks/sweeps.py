"""Capsules and spheres swept against a terrain."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from panda3d.bullet import BulletSphereShape
from panda3d.core import LPoint3f, LVector3f, TransformState

from p3dcollide import CapsuleCollider

from .harness import Peer, Row, Sizer, Trial, within
from .scenes import CAPSULE_HEIGHT, CAPSULE_RADIUS, MESH_SIZES, RADIUS, points, shots, terrain, vectors
from .stages import Bullet, bullet_capsule, our_world

REACH = 8.0
same_distances = within(0.02)  # Bullet's search ends when it is near enough


def each(count: int, sweep: Callable[[LPoint3f, LVector3f], float]) -> Trial:
    """A sweep gives how far it got, which is the whole way on a miss."""
    starts, ways = shots(count, REACH)
    moves = list(zip(points(starts), vectors(ways), strict=True))
    return Trial(
        lambda: [sweep(start, way) for start, way in moves],
        count=count,
    )


def ours(triangles: int, count: int) -> Trial:
    world = our_world(terrain(triangles))
    capsule = CapsuleCollider(CAPSULE_RADIUS, CAPSULE_HEIGHT)

    def sweep(start: LPoint3f, way: LVector3f) -> float:
        capsule.set_pos(start)
        return hit.distance if (hit := world.sweep(capsule, way)) else REACH

    return each(count, sweep).closing(world.destroy)


def ours_spheres(triangles: int, count: int) -> Trial:
    world = our_world(terrain(triangles))
    starts, ways = shots(count, REACH)
    return Trial(
        lambda: world.sweep_spheres(starts, RADIUS, ways).distance, partial(np.minimum, REACH), count=count
    ).closing(world.destroy)


def bullet(make_shape: Callable[[], Any], triangles: int, count: int) -> Trial:
    world, shape, at = Bullet(terrain(triangles)).world, make_shape(), TransformState.make_pos

    def sweep(start: LPoint3f, way: LVector3f) -> float:
        fraction: float = world.sweep_test_closest(shape, at(start), at(start + way)).get_hit_fraction()
        return fraction * REACH

    return each(count, sweep)


def rows(size: Sizer) -> Iterator[Row]:
    for name, words, make, shape, target in (
        ("sweep", "Capsule `sweep`", ours, bullet_capsule, 3),
        (
            "sweep_spheres",
            "`sweep_spheres`, per sphere",
            ours_spheres,
            partial(BulletSphereShape, RADIUS),
            None,
        ),
    ):
        for triangles in MESH_SIZES:
            scene = size(triangles), size(200)
            yield Row(
                f"{name}/{triangles}",
                f"{words}, {triangles:,} triangles",
                partial(make, *scene),
                [Peer("Bullet", partial(bullet, shape, *scene), target)],
                same_distances,
            )
