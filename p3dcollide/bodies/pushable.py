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
    until `destroy()` or until the node is removed. Left out, `step_height`, `snap` and `skin` suit its height.
    """

    def __init__(
        self,
        world: "CollisionWorld",
        node: Path,
        *,
        max_slope: float = 45,
        step_height: float | None = None,
        snap: float | None = None,
        skin: float | None = None,
        gravity_scale: float = 1,
    ) -> None:
        super().__init__(world, node, skin)
        self.max_slope = max_slope
        self.step_height = 0 if step_height is None else step_height
        self.snap = 0 if snap is None else snap
        self.gravity_scale = gravity_scale
        self._begin()
        self._suit_size(step_height is None, snap is None, skin is None)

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
        self._suit_size()

    on_crushed = CharacterController.on_crushed
