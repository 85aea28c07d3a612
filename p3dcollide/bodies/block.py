"""Moving blocks."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike
from panda3d.core import LPoint3f

from .. import engine
from ..engine.hints import Path, Vector

if TYPE_CHECKING:
    from ..world import CollisionWorld

Turn: TypeAlias = Literal["contact", "rays"]
WhenBlocked: TypeAlias = Literal["reverse", "wait", "crush"]
BlockedListener = TypeVar("BlockedListener", bound=Callable[[engine.Blocked], object])

MOST_RAYS = 100


def _choice(value: Any, name: str, choices: Any) -> int:
    if not isinstance(value, str) or value not in get_args(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, get_args(choices)))}, not {value!r}")
    return get_args(choices).index(value)


class MovingBlock(engine.BlockBase):
    """Moves a node at a set velocity. It pushes and carries bodies, and turns back rather than crush them.

    With a `path` of waypoints it goes to and fro along them, at the speed of `velocity`.
    """

    def __init__(
        self,
        world: "CollisionWorld",
        node: Path,
        velocity: Vector,
        *,
        turn: Turn = "contact",
        rays: int = 5,
        ray_distance: float = 10,
        when_blocked: WhenBlocked = "reverse",
        path: ArrayLike | None = None,
    ) -> None:
        super().__init__(world, node)
        self.velocity = velocity
        self._change(turn=turn, rays=rays, ray_distance=ray_distance, when_blocked=when_blocked)
        waypoints = None if path is None else self._check_path(path)
        self._begin()
        self._suit_size()
        self._follow(waypoints)

    def _change(self, **changes: Any) -> None:
        rules = {
            name: getattr(self, name) for name in ("turn", "rays", "ray_distance", "when_blocked")
        } | changes
        if isinstance(rules["rays"], bool) or not isinstance(rules["rays"], int | np.integer):
            raise TypeError(f"rays must be a whole number, not {type(rules['rays']).__name__}")
        self._set_rules(
            _choice(rules["turn"], "turn", Turn) == 1,
            int(engine.read_number(rules["rays"], "rays", 1, MOST_RAYS)),
            engine.read_number(rules["ray_distance"], "ray_distance", 0.0),
            _choice(rules["when_blocked"], "when_blocked", WhenBlocked),
        )

    @property
    def turn(self) -> Turn:
        """With "rays" it also turns when its fan finds less room than one step's travel."""
        return "rays" if self._rules()[0] else "contact"

    @turn.setter
    def turn(self, turn: Turn) -> None:
        self._change(turn=turn)

    @property
    def rays(self) -> int:
        """How many rays its fan has along each axis."""
        return self._rules()[1]

    @rays.setter
    def rays(self, rays: int) -> None:
        self._change(rays=rays)

    @property
    def ray_distance(self) -> float:
        """The length of each ray."""
        return self._rules()[2]

    @ray_distance.setter
    def ray_distance(self, distance: float) -> None:
        self._change(ray_distance=distance)

    @property
    def when_blocked(self) -> WhenBlocked:
        """What it does with no room left: "reverse", "wait" until there is some, or "crush"."""
        rule: WhenBlocked = get_args(WhenBlocked)[self._rules()[3]]
        return rule

    @when_blocked.setter
    def when_blocked(self, rule: WhenBlocked) -> None:
        self._change(when_blocked=rule)

    @property
    def path(self) -> list[LPoint3f] | None:
        """Its waypoints in the world, or None. Setting them sends it to the first."""
        rows = self._waypoints()
        return None if rows is None else [LPoint3f(*row) for row in rows]

    @path.setter
    def path(self, path: ArrayLike | None) -> None:
        self._follow(None if path is None else self._check_path(path))

    def on_blocked(self, callback: BlockedListener) -> BlockedListener:
        """Calls `callback(blocked)` each time that it turns, or begins to wait, for want of room."""
        self._listen(callback)
        return callback
