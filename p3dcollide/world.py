"""CollisionWorld: the task, the debug view, and the entry to queries."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from typing import TYPE_CHECKING, Any, Literal

from panda3d.core import ClockObject, NodePath

from . import engine
from .colliders import Collider, keeping
from .colliders.options import Path
from .explain import explain

if TYPE_CHECKING:
    from .debug import DebugView

TASK_SORT = 30  # where ShowBase runs its own collisions: after input, game tasks and intervals
LONGEST_SUBSTEP = 1 / 50
LONGEST_FRAME = 0.25  # after a stall, the time beyond this is dropped


class CollisionWorld(engine.WorldQueries):
    """Follows every collider under `root`, moves the bodies, sends events and answers queries.

    `plane="xz"` or `"xy"` makes it 2D. Results are in the space of `root`.
    """

    def __init__(
        self, root: Path, *, plane: Literal["xz", "xy"] | None = None, gravity: float = 9.81
    ) -> None:
        engine.read_path(root, "root")
        if plane is not None and (not isinstance(plane, str) or plane not in ("xz", "xy")):
            raise ValueError(f'plane must be "xz", "xy" or None, not {plane!r}')
        engine.read_number(gravity, "gravity")
        super().__init__(root, plane, Collider._resolve)
        self.gravity = gravity
        self._root = NodePath(root)
        self._plane = plane
        self._task: Any = None
        self._debug: DebugView | None = None
        keeping.keep_all_under(root)
        self._unspent = self._since_tick = 0.0

    @property
    def root(self) -> Path:
        """The node that it follows."""
        return NodePath(self._root)

    @property
    def plane(self) -> Literal["xz", "xy"] | None:
        """The plane of a 2D world; None in 3D."""
        return self._plane

    def step(self, dt: float) -> None:
        """Advances exactly `dt` seconds: moves bodies, finds pairs, sends events."""
        dt = engine.read_number(dt, "dt", 0.0)
        self._step(dt, 1, dt)

    def _step(self, dt: float, ticks: int, span: float) -> None:
        self._advance(dt, ticks, span)
        if self._debug is not None:
            self._debug.update()

    def start(self, fixed_dt: float | None = None) -> None:
        """Adds a task that steps once a frame by the frame time or, given `fixed_dt`, in fixed ticks."""
        from direct.task.TaskManagerGlobal import taskMgr

        if fixed_dt is not None:
            fixed_dt = engine.read_number(fixed_dt, "fixed_dt", 1e-4)
        self._require_open()
        self.stop()
        self._unspent = self._since_tick = 0.0
        self._task = taskMgr.add(
            self._run, "p3dcollide", sort=TASK_SORT, extraArgs=[fixed_dt], appendTask=True
        )

    def _run(self, fixed_dt: float | None, task: Any) -> Any:
        elapsed = max(ClockObject.get_global_clock().dt, 0.0)
        if fixed_dt is None:
            dt = min(elapsed, LONGEST_FRAME)
            ticks = max(ceil(dt / LONGEST_SUBSTEP), 1)
            self._step(dt / ticks, ticks, elapsed)
            return task.cont
        self._since_tick += elapsed
        self._unspent += min(elapsed, max(LONGEST_FRAME, fixed_dt))
        running = self._task
        if self._unspent < fixed_dt * (1 - 1e-6) and self._has_moves_to_pass_on():
            # No tick is due, but riders must not be drawn behind their floors.
            span, self._since_tick = self._since_tick, 0.0
            self._step(0.0, 1, span)
        # The allowance keeps rounding from giving one frame no tick and the next two.
        while self._unspent >= fixed_dt * (1 - 1e-6) and self._task is running:
            self._unspent -= fixed_dt
            span, self._since_tick = self._since_tick or fixed_dt, 0.0
            self._step(fixed_dt, 1, span)
        return task.cont

    def stop(self) -> None:
        """Removes the task."""
        if self._task is not None:
            self._task.remove()
            self._task = None

    def destroy(self) -> None:
        """Stops it for good. Every touch gets its exit, and the colliders stay in the scene graph."""
        self.stop()
        self.hide_debug()
        self._close()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Within this block queries ignore edits to the scene graph, so they cost no more after a move."""
        self._freeze(1)
        try:
            yield
        finally:
            self._freeze(-1)

    def explain(self, a: Collider, b: Collider) -> str:
        """Says why two colliders do or don't collide."""
        return explain(self, a, b)

    def show_debug(self) -> None:
        """Draws the colliders, as the engine has them, over the scene. Each step updates the drawing."""
        from .debug import DebugView

        self._require_open()
        if self._debug is None:
            self._debug = DebugView(self, self._root)
        self._debug.update()

    def hide_debug(self) -> None:
        """Removes the drawing."""
        if self._debug is not None:
            self._debug.remove()
            self._debug = None

    def toggle_debug(self) -> None:
        """Shows the drawing if it is hidden, and hides it if it is shown."""
        if self._debug is None:
            self.show_debug()
        else:
            self.hide_debug()
