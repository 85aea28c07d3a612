"""Projectiles that bounce over a terrain: the whole frame, and a swarm's other calls."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count as counter
from typing import Any

import numpy as np
from panda3d.bullet import BulletRigidBodyNode, BulletSphereShape
from panda3d.core import BitMask32, load_prc_file_data, unload_prc_file

from p3dcollide import Projectile, ProjectileSwarm, SphereCollider

from .harness import Peer, Row, Sizer, Trial, within
from .scenes import DT, Array, above_ground, grid, points, terrain, vectors
from .stages import Bullet, our_world

RADIUS = 0.1
BOUNCE = 0.5
FLIGHT = 120  # frames, after which all are fired again
TRIANGLES = 5_000


def volley(count: int) -> tuple[Array, Array]:
    """Positions and velocities. None lands in its first frames, where the answers are compared."""
    random = np.random.default_rng(count)
    starts = above_ground(grid(count, 60 / count**0.5), random.uniform(3, 12, count))
    return starts, random.uniform((-9, -9, 0), (9, 9, 8), (count, 3))


def flying(fire: Callable[[], object], step: Callable[[], object], places: Callable[[], Any]) -> Trial:
    frames = counter()
    return Trial(step, lambda _: np.array(places()), lambda: next(frames) % FLIGHT or fire())


def swarm(triangles: int, count: int) -> Trial:
    world = our_world(terrain(triangles))
    shots = ProjectileSwarm(world, RADIUS, gravity_scale=1, bounce=BOUNCE)

    def fire() -> None:
        shots.remove(shots.ids)
        shots.spawn(*volley(count))

    return flying(fire, partial(world.step, DT), lambda: shots.positions).closing(world.destroy)


def bodies(triangles: int, count: int) -> Trial:
    world = our_world(terrain(triangles))
    starts, ways = volley(count)
    paths = [SphereCollider(RADIUS, parent=world.root, layer=2, mask=1) for _ in range(count)]
    for path, start in zip(paths, points(starts), strict=True):
        path.set_pos(start)
    with world.frozen():
        shots = [Projectile(world, path, (0, 0, 0), bounce=BOUNCE) for path in paths]

    def fire() -> None:
        for shot, start, way in zip(shots, points(starts), vectors(ways), strict=True):
            shot.node.set_pos(start)
            shot.velocity = way

    return flying(fire, partial(world.step, DT), lambda: [path.get_pos() for path in paths]).closing(
        world.destroy
    )


def bullet(triangles: int, count: int) -> Trial:
    # Only this filter lets shots pass each other and still meet the level.
    page = load_prc_file_data("", "bullet-filter-algorithm groups-mask")
    stage, shape = Bullet(terrain(triangles)), BulletSphereShape(RADIUS)
    unload_prc_file(page)
    stage.world.set_group_collision_flag(0, 1, True)
    stage.world.set_group_collision_flag(1, 1, False)
    starts, ways = volley(count)
    paths: list[Any] = []
    for start in points(starts):
        node = BulletRigidBodyNode("shot")
        node.set_mass(1)
        node.set_ccd_motion_threshold(RADIUS)
        node.set_ccd_swept_sphere_radius(RADIUS / 2)
        node.set_into_collide_mask(BitMask32.bit(1))
        paths.append(stage.add(node, shape, stage.root, start))

    def fire() -> None:
        for path, start, way in zip(paths, points(starts), vectors(ways), strict=True):
            path.set_pos(start)
            path.node().set_active(True, True)
            path.node().set_linear_velocity(way)

    return flying(fire, partial(stage.world.do_physics, DT, 0), lambda: [path.get_pos() for path in paths])


def rapier(triangles: int, count: int) -> Trial:
    from rapier3d import Collider, Group, InteractionGroups, PhysicsWorld, RigidBody

    mesh, (starts, ways) = terrain(triangles), volley(count)
    groups = InteractionGroups(Group.GROUP_2, Group.GROUP_1)
    worlds: list[Any] = []

    def fire() -> None:
        worlds[:] = [PhysicsWorld(gravity=(0, 0, -9.81))]
        worlds[0].add_collider(
            Collider.trimesh(mesh.vertices.astype(np.float32), mesh.triangles.astype(np.uint32))
        )
        for start, way in zip(starts.tolist(), ways.tolist(), strict=True):
            body = RigidBody.dynamic(translation=tuple(start), linvel=tuple(way)).ccd_enabled(True)
            worlds[0].add_body(
                body, colliders=[Collider.ball(RADIUS).restitution(BOUNCE).collision_groups(groups)]
            )

    return flying(fire, lambda: worlds[0].step(), list)


def by_formula(count: int) -> Trial:
    starts, ways = volley(count)
    times = (DT * frame for frame in counter(1))
    return Trial(
        lambda: next(times), lambda time: starts + ways * time - np.array([0, 0, 9.81 / 2 * time**2])
    )


def call(name: str, count: int) -> Trial:
    world = our_world()
    shots = ProjectileSwarm(world, RADIUS)
    starts, ways = volley(count)

    def prepare() -> None:
        shots.remove(shots.ids)
        if name != "spawn":
            shots.spawn(starts, ways)

    runs: dict[str, Callable[[], object]] = {
        "spawn": lambda: shots.spawn(starts, ways),
        "remove": lambda: shots.remove(shots.ids[1::2]),
        "snapshot": world.snapshot,
    }
    rows = slice(None, None, 1 if name == "remove" else 2)
    return Trial(runs[name], lambda _: shots.positions[rows].copy(), prepare).closing(world.destroy)


def every_other(count: int) -> Trial:
    return Trial(lambda: volley(count)[0][::2])


def rows(size: Sizer) -> Iterator[Row]:
    for name, words, make, counts in (
        ("swarm", "in a `ProjectileSwarm`", swarm, (100, 10_000, 100_000)),
        ("projectiles", "as `Projectile` bodies", bodies, (10, 1_000)),
    ):
        for count in counts:
            scene = size(TRIANGLES), size(count)
            target = 10 if name == "swarm" and count > 100 else None
            peers = [
                Peer("formula", partial(by_formula, size(count)), timed=False),
                Peer("Rapier", partial(rapier, *scene), target, compared=False),
            ]
            if count <= 10_000:
                # Its continuous test holds back a shot that meets another, whatever the filter says.
                peers.append(Peer("Bullet", partial(bullet, *scene), target, compared=count <= 1_000))
            title = f"A frame of {count:,} bouncing shots {words}"
            yield Row(f"{name}/{count}", title, partial(make, *scene), peers, within(0.02))
    for name in ("spawn", "remove", "snapshot"):
        for count in (100, 100_000):
            yield Row(
                f"swarm_{name}/{count}",
                f"`{name}`, a swarm of {count:,}",
                partial(call, name, size(count)),
                [Peer("formula", partial(every_other, size(count)), timed=False)],
                within(1e-9),
            )
