"""Projectiles, one at a time and in swarms."""

from collections.abc import Callable
from math import inf
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray
from panda3d.core import NodePath

from .. import engine
from ..colliders import ALL_LAYERS
from ..engine.hints import LayerSet, Nodes, Path, Vector
from .swarm_drawing import SwarmDrawing

if TYPE_CHECKING:
    from ..world import CollisionWorld

HitListener = TypeVar("HitListener", bound=Callable[[engine.Hit], object])
SwarmListener = TypeVar("SwarmListener", bound=Callable[[NDArray[np.int64], engine.Hits], object])


class ShotOptions:
    """The options that a projectile and a swarm share."""

    __slots__ = ()
    _rules: Callable[[], tuple[float, float | None, float]]
    _set_rules: Callable[..., None]

    @property
    def gravity_scale(self) -> float:
        """Its share of the world's gravity."""
        return self._rules()[0]

    @gravity_scale.setter
    def gravity_scale(self, value: float) -> None:
        self._set_rules(value, self.bounce, self.friction)

    @property
    def bounce(self) -> float | None:
        """The fraction of the normal speed that a hit leaves it; with None, the first hit ends its flight."""
        return self._rules()[1]

    @bounce.setter
    def bounce(self, value: float | None) -> None:
        self._set_rules(self.gravity_scale, value, self.friction)

    @property
    def friction(self) -> float:
        """Its coefficient of friction, which is multiplied by that of the collider that it touches."""
        return self._rules()[2]

    @friction.setter
    def friction(self, value: float) -> None:
        self._set_rules(self.gravity_scale, self.bounce, value)


class Projectile(engine.ProjectileBase, ShotOptions):
    """A bullet, arrow, grenade or ball. It is always swept, and pushes nothing.

    With `bounce=None` it sticks where it hits. Otherwise it bounces, slides, rides and comes to rest.
    It goes through the colliders at and beneath `ignore`.
    """

    def __init__(
        self,
        world: "CollisionWorld",
        node: Path,
        velocity: Vector,
        *,
        gravity_scale: float = 1,
        bounce: float | None = None,
        friction: float = 0.5,
        ignore: Nodes | None = None,
    ) -> None:
        super().__init__(world, node)
        self.velocity = velocity
        self._set_rules(gravity_scale, bounce, friction)
        self.ignore = ignore
        self._begin()
        self._suit_size()

    def on_hit(self, callback: HitListener) -> HitListener:
        """Calls `callback(hit)` for each impact. Sliding and resting give none."""
        self._listen(callback)
        return callback


class ProjectileSwarm(engine.SwarmBase, ShotOptions):
    """Any number of spheres with no nodes, which the world's step moves as it does a Projectile.

    They do not meet each other. With `bounce=None`, one that hits is removed. The world keeps the swarm
    until `destroy()`.
    """

    def __init__(
        self,
        world: "CollisionWorld",
        radius: float,
        *,
        mask: LayerSet = ALL_LAYERS,
        gravity_scale: float = 0,
        bounce: float | None = None,
        friction: float = 0.5,
        lifetime: float = inf,
    ) -> None:
        super().__init__(world, radius, mask, (gravity_scale, bounce, friction), lifetime)
        self._root = world.root
        self._drawing: SwarmDrawing | None = None

    def on_hit(self, callback: SwarmListener) -> SwarmListener:
        """Calls `callback(ids, hits)` once in each step that had hits, with a row for each impact."""
        self._listen(callback)
        return callback

    def draw(self, model: Path) -> Path:
        """Draws a copy of the model at each shot, in one draw call, and gives the node that does so."""
        drawing = SwarmDrawing(engine.read_path(model, "model"))
        self._draw_by(drawing.update)
        self._remove_drawing()
        self._drawing = drawing
        drawing.path.reparent_to(self._root)
        drawing.update(self.positions)
        return NodePath(drawing.path)

    def _remove_drawing(self) -> None:
        if self._drawing is not None:
            self._drawing.path.detach_node()
            self._drawing = None

    def destroy(self) -> None:
        """Removes every shot and the drawing, and leaves the world."""
        self._close()
        self._remove_drawing()
