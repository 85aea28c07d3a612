"""Characters and crates."""

from typing import TYPE_CHECKING

from .. import engine
from ..colliders.base import Listener
from ..engine.hints import Path

if TYPE_CHECKING:
    from ..world import CollisionWorld


class CharacterController(engine.CharacterBase):
    """Walks a node through a world: under gravity, along walls, up steps, and on whatever moves.

    `node` is a collider, or a node with convex colliders beneath it. The world keeps the controller
    until `destroy()` or until the node is removed.
    """

    def __init__(
        self,
        world: "CollisionWorld",
        node: Path,
        *,
        max_slope: float = 45,
        step_height: float = 0.3,
        snap: float = 0.2,
        skin: float = 0.005,
        gravity_scale: float = 1,
    ) -> None:
        super().__init__(world, node, skin)
        self.max_slope = max_slope
        self.step_height = step_height
        self.snap = snap
        self.gravity_scale = gravity_scale
        self._begin()

    def on_crushed(self, callback: Listener) -> Listener:
        """Calls `callback(contact)` when something begins to squeeze it; `contact.other` is that thing."""
        self._listen(callback)
        return callback


class PushableBody(engine.CrateBase):
    """A crate: it falls, rides, stacks, and is pushed by blocks and characters."""

    def __init__(self, world: "CollisionWorld", node: Path, *, gravity_scale: float = 1) -> None:
        super().__init__(world, node)
        self.gravity_scale = gravity_scale
        self._begin()

    on_crushed = CharacterController.on_crushed
