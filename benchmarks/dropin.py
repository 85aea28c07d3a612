"""The drop-in traverser beside the built-in one, on the level of Panda3D's Roaming Ralph sample."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from panda3d import core

from p3dcollide import dropin

from .harness import Peer, Row, Sizer, Trial, within
from .scenes import points, with_misses

DATA = "P3DCOLLIDE_TEST_DATA"
LEVEL = "panda3d/world.egg.pz"
CORNERS = (-120, -65, 5), (45, 25, 5)
EYE = 9  # over the character's feet


def level_file() -> Path:
    return Path(os.environ.get(DATA, ""), LEVEL)


def level_lacking() -> str:
    return "" if DATA in os.environ and level_file().is_file() else f"{DATA} names no folder with {LEVEL}"


def load_level(file: Path) -> Any:
    page = core.load_prc_file_data("", "notify-level-gobj fatal")  # its textures are not needed
    node = core.Loader.get_global_ptr().load_sync(core.Filename.from_os_specific(str(file)))
    core.unload_prc_file(page)
    return core.NodePath(node)


def ground_ray(system: Any, file: Path, count: int, walking: bool) -> Trial:
    """The same code for both systems. Either the ray is aimed anew, or the character that holds it moves."""
    render: Any = core.NodePath("render")
    load_level(file).reparent_to(render)
    hero = render.attach_new_node("hero")
    ray, node = core.CollisionRay(0, 0, EYE, 0, 0, -1), core.CollisionNode("ray")
    node.add_solid(ray)
    node.set_from_collide_mask(core.BitMask32.bit(0))
    node.set_into_collide_mask(core.BitMask32.all_off())
    traverser, queue = system.CollisionTraverser(), system.CollisionHandlerQueue()
    traverser.add_collider(hero.attach_new_node(node), queue)
    feet = np.random.default_rng(0).uniform(*CORNERS, (count, 3))
    places = points(feet if walking else feet + np.array([0, 0, EYE]))
    go = hero.set_pos if walking else ray.set_origin

    def ground(place: core.LPoint3f) -> Any:
        go(place)
        traverser.traverse(render)
        queue.sort_entries()
        return queue.get_entry(0).get_surface_point(render) if queue.get_num_entries() else None

    return Trial(lambda: [ground(place) for place in places], with_misses, count=count)


def rows(size: Sizer) -> Iterator[Row]:
    file = level_file()
    for name, title, walking in [
        ("dropin/ray", "Drop-in traverser, a ray into a 33,000-polygon level", False),
        ("dropin/walking", "The same, from a character that moves each frame", True),
    ]:
        make = partial(ground_ray, file=file, count=size(200), walking=walking)
        yield Row(
            name,
            title,
            partial(make, dropin),
            [Peer("built-in", partial(make, core), 20)],
            within(2e-3),
            lacking=level_lacking(),
        )
