"""`load_tiled`, and what it returns."""

import os
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from panda3d.core import LPoint3f, LVector2f

from .. import engine
from ..bodies import MovingBlock
from ..colliders import Collider
from ..engine.hints import Path
from ..world import CollisionWorld
from .properties import blaming

if TYPE_CHECKING:
    from .tiled_builder import Motion


class TiledObject(NamedTuple):
    """An object of an object layer. Its node is at the middle of its box, or at the origin of its points."""

    id: int
    name: str
    class_name: str
    layer: str
    properties: dict[str, Any]
    node: Path
    colliders: list[Collider]
    block: MovingBlock | None


class TiledLevel:
    """A loaded map. Everything hangs beneath `node`; `scale` is in units per pixel."""

    def __init__(
        self,
        node: Path,
        colliders: list[Collider],
        objects: list[TiledObject],
        properties: dict[str, Any],
        scale: float,
        size: LVector2f | None,
    ) -> None:
        self.node = node
        self.colliders = colliders
        self.objects = objects
        self.blocks = [one.block for one in objects if one.block is not None]
        self.properties = properties
        self.scale = scale
        self.size = size  # None for an infinite map

    def find(self, name: str) -> TiledObject:
        """The first object with this name or, failing that, of this class."""
        found = [one for one in self.objects if one.name == name] or self.find_all(name)
        if not found:
            raise KeyError(f"the map has no object with the name or class {name!r}")
        return found[0]

    def find_all(self, name: str) -> list[TiledObject]:
        """The objects with this name or of this class."""
        return [one for one in self.objects if name in (one.name, one.class_name)]


def load_tiled(
    path: str | os.PathLike[str],
    *,
    parent: Path,
    scale: float | None = None,
    solid: str | Collection[str] | None = None,
    world: CollisionWorld | None = None,
) -> TiledLevel:
    """Attaches the colliders of a Tiled map, in TMX or JSON, with its bottom left corner at `parent`.

    `scale` is in units per pixel; by default a tile is one unit wide. `solid` names the solid layers.
    A map with moving blocks needs `world`. If it raises, nothing is attached.
    """
    # Imported here to keep `import p3dcollide` quick, and the parser optional.
    import pathlib

    from .tiled_builder import Builder, class_of
    from .tiled_reader import Reader
    from .tiled_rules import full_properties
    from .tiled_shapes import Plane

    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a str or a path, not {type(path).__name__}")
    _check_arguments(parent, scale, solid, world)
    file = pathlib.Path(path)
    source = Reader().read_map(file)
    scale = 1 / source.cell[0] if scale is None else float(scale)
    with blaming(file):
        builder = Builder(source, Plane(parent), scale)
        node = builder.build(file.stem, [solid] if isinstance(solid, str) else solid)
        objects: list[TiledObject] = []
        node.reparent_to(parent)
        try:
            for thing, layer, place, colliders, motion in builder.placed:
                with blaming(f"object {thing.id}"):
                    block = None if motion is None else _start(motion, place, node, world)
                names = thing.name, class_of(thing), layer.names[-1]
                objects.append(TiledObject(thing.id, *names, full_properties(thing), place, colliders, block))
        except BaseException:
            for one in objects:
                if one.block is not None:
                    one.block.destroy()
            node.remove_node()
            raise
    size = None if source.size is None else LVector2f(*source.size) * scale
    return TiledLevel(node, builder.colliders, objects, source.properties, scale, size)


def _check_arguments(parent: Any, scale: Any, solid: Any, world: Any) -> None:
    engine.read_path(parent, "parent")
    if scale is not None and engine.read_number(scale, "scale") <= 0:
        raise ValueError(f"scale must be more than zero, but is {scale}")
    if solid is not None and not (
        isinstance(solid, Collection) and all(isinstance(one, str) for one in solid)
    ):
        raise TypeError(f"solid must be a layer's name or a list of names, not {solid!r}")
    if world is not None and not isinstance(world, CollisionWorld):
        raise TypeError(f"world must be a CollisionWorld, not {type(world).__name__}")
    if world is not None and not world.root.is_ancestor_of(parent):
        raise ValueError("parent must be the root of the world, or beneath it")


def _start(motion: "Motion", node: Path, level: Path, world: CollisionWorld | None) -> MovingBlock:
    if world is None:
        raise ValueError("it is a moving block, so load_tiled needs world=")
    root = world.root
    start = node.get_pos(level)
    path = motion.offsets and [
        tuple(root.get_relative_point(level, LPoint3f(start + offset))) for offset in motion.offsets
    ]
    return MovingBlock(
        world, node, root.get_relative_vector(level, motion.velocity), path=path, **motion.rules
    )
