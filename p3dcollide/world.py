"""CollisionWorld: the task, the debug view, and the entry to queries."""

import builtins
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil, inf, isfinite
from typing import TYPE_CHECKING, Any, Literal

from panda3d.core import ClockObject, LensNode, LPoint2f, LPoint3f, NodePath

from . import engine
from .colliders import Collider, keeping
from .colliders.options import LayerSet, Path, Vector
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

    def pick(
        self,
        camera: Path,
        mouse: Vector | None = None,
        *,
        mask: LayerSet | None = None,
        ignore: Any = None,
        triggers: bool = False,
    ) -> engine.Hit | None:
        """What a camera shows at a point of its view, from -1 to 1 each way; by default, under the mouse."""
        engine.read_path(camera, "camera")
        eye = camera if isinstance(camera.node(), LensNode) else camera.find("**/+LensNode")
        if eye.is_empty():
            raise ValueError(f"camera {camera.get_name()!r} has no lens at or beneath it")
        spot = _mouse_position() if mouse is None else _film_point(mouse)
        near, far = LPoint3f(), LPoint3f()
        node: Any = eye.node()
        lens = node.get_lens()
        # Halfway through the depth range, since the far end may be at infinity.
        if spot is None or not (
            lens.extrude_depth((*spot, -1), near) and lens.extrude_depth((*spot, 0), far)
        ):
            return None
        origin = self._root.get_relative_point(eye, near)
        way = self._root.get_relative_vector(eye, far if lens.is_perspective() else far - near)
        if self._plane is None:
            reach = (
                way.length()
                * (lens.far - lens.near)
                / abs((far if lens.is_perspective() else far - near).dot(lens.get_view_vector()))
            )
            return self.raycast(
                origin, way, reach if isfinite(reach) else inf, mask=mask, ignore=ignore, triggers=triggers
            )
        depth = 1 if self._plane == "xz" else 2
        if way[depth] == 0:
            return None
        return self.nearest(
            origin - way * (origin[depth] / way[depth]), 0.0, mask=mask, ignore=ignore, triggers=triggers
        )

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


def _film_point(mouse: Any) -> LPoint2f:
    numbers = engine.read_array(mouse, "mouse")
    if numbers.shape != (2,):
        raise ValueError(f"mouse must have 2 numbers, not the shape {numbers.shape}")
    return LPoint2f(*numbers)


def _mouse_position() -> LPoint2f | None:
    base = getattr(builtins, "base", None)
    if base is None:
        raise ValueError("mouse must be given, since there is no ShowBase to ask for it")
    watcher = base.mouseWatcherNode
    return watcher.get_mouse() if watcher is not None and watcher.has_mouse() else None
