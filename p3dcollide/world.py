"""CollisionWorld: the task, the debug view, and the entry to queries."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from typing import TYPE_CHECKING, Any, Literal

from panda3d.core import ClockObject, NodePath

from . import engine
from .colliders import Collider
from .engine.hints import LayerSet, Path
from .explain import explain

if TYPE_CHECKING:
    from .debug import DebugView

TASK_SORT = 30  # where ShowBase runs its own collisions: after input, game tasks and intervals
LONGEST_SUBSTEP = 1 / 50
LONGEST_FRAME = 0.25  # after a stall, the time beyond this is dropped
STEP_ONCE_DT = 1 / 60


class CollisionWorld(engine.WorldBase):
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
        self._debug_options: dict[str, Any] = {}
        self._fixed_dt: float | None = None
        self._is_paused = False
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
            self._debug.update(has_stepped=True)

    def start(self, fixed_dt: float | None = None) -> None:
        """Adds a task that steps once a frame by the frame time or, given `fixed_dt`, in fixed ticks."""
        from direct.task.TaskManagerGlobal import taskMgr

        if fixed_dt is not None:
            fixed_dt = engine.read_number(fixed_dt, "fixed_dt", 1e-4)
        self._require_open()
        self.stop()
        self._unspent = self._since_tick = 0.0
        self._fixed_dt = fixed_dt
        self._task = taskMgr.add(self._run, "p3dcollide", sort=TASK_SORT)

    def _run(self, task: Any) -> Any:
        elapsed = max(ClockObject.get_global_clock().dt, 0.0)
        fixed_dt = self._fixed_dt
        if self._is_paused:
            # Moves made in a pause took this long, which a rider's speed must reflect.
            self._since_tick = self._since_tick + elapsed if self._has_moves_to_pass_on() else 0.0
            self._redraw()
            return task.cont
        self._since_tick += elapsed
        if fixed_dt is None:
            dt = min(elapsed, LONGEST_FRAME)
            ticks = max(ceil(dt / LONGEST_SUBSTEP), 1)
            self._step(dt / ticks, ticks, self._take_span())
            return task.cont
        self._unspent += min(elapsed, max(LONGEST_FRAME, fixed_dt))
        running = self._task
        if self._unspent < fixed_dt * (1 - 1e-6) and self._has_moves_to_pass_on():
            # No tick is due, but riders must not be drawn behind their floors.
            self._step(0.0, 1, self._take_span())
        # The allowance keeps rounding from giving one frame no tick and the next two.
        while self._unspent >= fixed_dt * (1 - 1e-6) and self._task is running:
            self._unspent -= fixed_dt
            if not self._is_paused:  # by a callback; the ticks still due are dropped
                self._step(fixed_dt, 1, self._take_span() or fixed_dt)
        return task.cont

    def _take_span(self) -> float:
        """The time over which user code has made the moves that no step has seen."""
        span, self._since_tick = self._since_tick, 0.0
        return span

    @property
    def paused(self) -> bool:
        """While true, the task takes no steps. Queries, the drawing and `step` go on working."""
        return self._is_paused

    @paused.setter
    def paused(self, value: bool) -> None:
        self._is_paused = engine.read_flag(value, "paused")

    def toggle_pause(self) -> None:
        """Pauses the task, or resumes it."""
        self._is_paused = not self._is_paused

    def step_once(self) -> None:
        """Pauses, and takes one step: of the task's `fixed_dt`, or else of 1/60 s."""
        self._require_open()
        self._is_paused = True
        dt = self._fixed_dt or STEP_ONCE_DT
        self._step(dt, 1, self._take_span() or dt)

    def stop(self) -> None:
        """Removes the task."""
        if self._task is not None:
            self._task.remove()
            # With no ShowBase, nothing empties the queue of events, and those hold the task.
            self._task.set_function(None)
            self._task = self._fixed_dt = None

    def destroy(self) -> None:
        """Stops it for good. Every touch gets its exit, and the colliders stay in the scene graph."""
        self._require_present("destroy()")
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

    @contextmanager
    def rewound(self, state: engine.Snapshot) -> Iterator[None]:
        """Within this block queries see every collider where it was at a snapshot. Nothing is moved."""
        outer = self._rewind(state)
        try:
            yield
        finally:
            self._unwind(outer)

    def explain(self, a: Collider, b: Collider) -> str:
        """Says why two colliders do or don't collide."""
        return explain(self, a, b)

    def show_debug(self, *, mask: LayerSet | None = None, overlay: bool = False) -> None:
        """Draws the colliders, as the engine has them, over the scene. Each step updates the drawing.

        `mask` keeps it to those layers. `overlay` adds counts and times, and needs a ShowBase.
        """
        from .debug import DebugView

        self._require_open()
        mask = None if mask is None else engine.plain_layers(mask, "mask")
        overlay = engine.read_flag(overlay, "overlay")
        options = {"mask": mask, "overlay": overlay}
        if self._debug is None or options != self._debug_options:
            view = DebugView(self, mask, overlay)
            self.hide_debug()
            self._debug, self._debug_options = view, options
            self._time_steps(overlay)
        self._redraw()

    def _redraw(self) -> None:
        if self._debug is not None:
            self._debug.update(has_stepped=False)

    def hide_debug(self) -> None:
        """Removes the drawing and the overlay."""
        if self._debug is not None:
            self._debug.remove()
            self._debug = None
            self._time_steps(False)

    def toggle_debug(self) -> None:
        """Hides the drawing if it is shown, or else shows it with the options that it last had."""
        if self._debug is None:
            self.show_debug(**self._debug_options)
        else:
            self.hide_debug()
