"""CollisionTraverser: finds what each from node meets, and tells its handler."""

import warnings
from typing import Any

from panda3d.core import (
    CollisionBox,
    CollisionCapsule,
    CollisionLine,
    CollisionNode,
    CollisionParabola,
    CollisionRay,
    CollisionSegment,
    CollisionSphere,
    ConfigVariableBool,
    LVector3f,
    NodePath,
)

from .. import engine
from ..engine.hints import Path
from .entry import CollisionEntry
from .handlers import CollisionHandler, collider_path, read_index
from .reading import drop_unused_meshes, read_node, solid_parts
from .spelling import Spelled, accessors
from .visualizer import CollisionVisualizer

MOST_ROOTS = 256


class _Tester:
    """The engine's view of one root, and its tests."""

    def __init__(self, root: Path) -> None:
        self.source = engine.FromCollider(root, read_node, CollisionEntry)
        self.lines = engine.LineTests(self.source)
        self.volumes = engine.VolumeTests(self.source)


class _Mover:
    """A from node."""

    def __init__(self, path: Path, handler: CollisionHandler) -> None:
        self.path = path
        self.handler = handler
        self.labels = (path, False), (path, True)  # what its entries know of it, unswept and swept
        self.shapes: dict[Any, tuple[Any, list[engine.SolidShape]]] = {}

    def probe(self, tester: _Tester, is_fluid: bool, route: Any = None) -> None:
        node: Any = self.path.node()
        if not tester.source.aim(self.labels[is_fluid], self.path, node):
            return
        if route is not None:
            tester.source.reroute(*route)
        try:
            for solid in node.get_solids():
                kind = type(solid)
                if kind is CollisionRay or kind is CollisionLine:
                    tester.lines.line(
                        solid, solid.get_origin(), solid.get_direction(), False, kind is CollisionLine
                    )
                elif kind is CollisionSegment:
                    tester.lines.line(solid, solid.get_point_a(), solid.get_point_b(), True, False)
                elif kind is CollisionParabola:
                    tester.lines.arc(solid, solid.get_parabola(), solid.get_t1(), solid.get_t2())
                else:
                    for part in self.parts(node, solid):
                        tester.volumes.volume(solid, part, solid.get_collision_origin())
        except ValueError as error:
            raise ValueError(f"collider {node.name!r} has a solid that cannot be used: {error}") from None

    def parts(self, node: CollisionNode, solid: Any) -> list[engine.SolidShape]:
        bounds = solid.get_bounds()  # a new object after each edit
        kept = self.shapes.get(solid)
        if kept is None or kept[0] != bounds:
            if len(self.shapes) > 2 * node.get_num_solids():
                self.shapes.clear()
            can_move = type(solid) in (CollisionSphere, CollisionCapsule, CollisionBox)
            kept = self.shapes[solid] = bounds, solid_parts(solid, None, 0) if can_move else []
            if not can_move:
                message = (
                    f"a {type(solid).__name__} cannot be a from solid, so the one in {self.path} is left out"
                )
                warnings.warn(message, RuntimeWarning, stacklevel=4)
        return kept[1]

    def __reduce__(self) -> Any:
        return _Mover, (self.path, self.handler)


class CollisionTraverser(Spelled):
    """Stands in for Panda3D's class of this name, and works on the same nodes and solids."""

    def __init__(self, name: str = "ctrav") -> None:
        self.name = name
        self._respect_prev_transform = ConfigVariableBool("respect-prev-transform").value
        self._movers: dict[Path, _Mover] = {}
        self._handlers: list[CollisionHandler] | None = None
        self._testers: dict[Path, _Tester] = {}  # by root, the latest last
        self._root: Path | None = None
        self._tester: Any = None
        self._visualizer: CollisionVisualizer | None = None

    get_respect_prev_transform, set_respect_prev_transform, respect_prev_transform = accessors(
        "_respect_prev_transform",
        engine.read_flag,
        "whether from solids are swept from their previous transform",
    )

    def get_name(self) -> str:
        """The name, which is only a label."""
        return self.name

    def set_name(self, name: str) -> None:
        """Renames it."""
        self.name = name

    def has_name(self) -> bool:
        """Whether the name is not empty."""
        return bool(self.name)

    def clear_name(self) -> None:
        """Empties the name."""
        self.name = ""

    def add_collider(self, collider: Path, handler: CollisionHandler) -> None:
        """Makes a CollisionNode a from node, or gives it another handler."""
        path = collider_path(collider)
        if not isinstance(handler, CollisionHandler):
            kind = type(handler)
            raise TypeError(
                f"handler must be one of p3dcollide.dropin's handlers, not {kind.__module__}.{kind.__name__}"
            )
        self._movers[path] = _Mover(path, handler)
        self._handlers = None

    def remove_collider(self, collider: Path) -> bool:
        """Stops testing a from node. False if it was not one."""
        self._handlers = None
        return self._movers.pop(collider, None) is not None

    def has_collider(self, collider: Path) -> bool:
        """Whether a path is one of the from nodes."""
        return collider in self._movers

    def get_num_colliders(self) -> int:
        """How many from nodes there are."""
        return len(self._movers)

    def get_collider(self, n: int) -> Path:
        """The from node at index `n`."""
        return NodePath(read_index(list(self._movers), n))

    def get_colliders(self) -> tuple[Path, ...]:
        """The from nodes, in the order in which they were added."""
        return tuple(NodePath(path) for path in self._movers)

    colliders = property(get_colliders)

    def get_handler(self, collider: Path) -> CollisionHandler | None:
        """A from node's handler; None for any other path."""
        return self._movers[collider].handler if collider in self._movers else None

    def clear_colliders(self) -> None:
        """Removes every from node."""
        self._movers.clear()
        self._handlers = None

    def traverse(self, root: Path) -> None:
        """Tests each from node against everything at and beneath `root`, then lets the handlers act."""
        if self._root is None or root != self._root:
            self._choose(root)
        handlers = self._handlers
        if handlers is None:
            handlers = self._handlers = list(dict.fromkeys(mover.handler for mover in self._movers.values()))
        movers: Any = self._movers.values()
        if len(movers) > 1:
            movers = sorted(movers, key=lambda mover: mover.path.node().get_collider_sort())
        tester, is_fluid = self._tester, self._respect_prev_transform
        tester.source.begin(is_fluid)
        for mover in movers:
            mover.probe(tester, is_fluid)
        entries = tester.source.finish()
        if self._visualizer is not None:
            self._visualizer.draw(entries)
        if len(handlers) == 1:
            handlers[0]._handle(entries, self)
            return
        groups: dict[CollisionHandler, list[CollisionEntry]] = {handler: [] for handler in handlers}
        for entry in entries:
            groups[self._movers[entry._mover[0]].handler].append(entry)
        for handler, group in groups.items():
            handler._handle(group, self)

    def _choose(self, root: Path) -> None:
        root = NodePath(engine.read_path(root, "root"))
        tester = self._testers.pop(root, None)
        if tester is None:
            # A scene that no from node is in any more would otherwise be kept alive.
            tops = {path.get_top() for path in self._movers}
            recent = list(self._testers.items())[-MOST_ROOTS:]
            self._testers = {other: kept for other, kept in recent if other.get_top() in tops}
            drop_unused_meshes()
            tester = _Tester(root)
        self._root, self._tester = root, tester
        self._testers[root] = tester

    def _sweep(self, path: Path, start: LVector3f, end: LVector3f) -> list[CollisionEntry]:
        """What a from node would meet between two offsets from its place, in the root's space."""
        self._movers[path].probe(self._tester, True, (start, end))
        entries: list[CollisionEntry] = self._tester.source.finish()
        return entries

    def show_collisions(self, root: Path) -> CollisionVisualizer:
        """Draws each traversal's points and normals in a new node under `root`, and returns that node."""
        engine.read_path(root, "root")
        self.hide_collisions()
        self._visualizer = CollisionVisualizer(root)
        return self._visualizer

    def hide_collisions(self) -> None:
        """Removes the drawing that `show_collisions` began."""
        if self._visualizer is not None:
            self._visualizer.remove()
            self._visualizer = None

    def has_recorder(self) -> bool:
        """Whether `show_collisions` is on."""
        return self._visualizer is not None

    def get_recorder(self) -> CollisionVisualizer | None:
        """The node that `show_collisions` draws in, or None."""
        return self._visualizer

    def clear_recorder(self) -> None:
        """The same as `hide_collisions`."""
        self.hide_collisions()

    recorder = property(get_recorder)

    def __getstate__(self) -> dict[str, Any]:
        fresh: dict[str, Any] = {"_testers": {}, "_root": None, "_tester": None, "_visualizer": None}
        return vars(self) | fresh | {"_movers": list(self._movers.values())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _movers={mover.path: mover for mover in state["_movers"]})

    def __repr__(self) -> str:
        return f"<CollisionTraverser {self.name!r}, {len(self._movers)} colliders>"
