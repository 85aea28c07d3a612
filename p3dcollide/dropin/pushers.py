"""The handlers that keep a node out of walls."""

from math import hypot
from typing import TYPE_CHECKING, Any

from panda3d.core import CollisionPolygon, ConfigVariableBool, LVector3f

from .. import engine
from ..engine.hints import Path
from .entry import CollisionEntry
from .physical import CollisionHandlerPhysical, up_axis
from .spelling import accessors

if TYPE_CHECKING:
    from .traverser import CollisionTraverser

SLIDES = 12  # each meets one more surface
NOISE = 1e-6  # of float32 coordinates, as a share of their size


class CollisionHandlerPusher(CollisionHandlerPhysical):
    """Pushes each target out of whatever its from node overlaps."""

    def __init__(self) -> None:
        super().__init__()
        self._horizontal = ConfigVariableBool("pushers-horizontal").value

    get_horizontal, set_horizontal, horizontal = accessors(
        "_horizontal", engine.read_flag, "whether pushes are level, so that they never lift a target"
    )

    def _respond(
        self,
        path: Path,
        blocking: list[CollisionEntry],
        entries: list[CollisionEntry],
        traverser: "CollisionTraverser",
    ) -> list[CollisionEntry]:
        if blocking:
            up = up_axis() if self._horizontal else -1
            shove = engine.net_push(self._targets[path][0], traverser._root, blocking, up, _is_outer_corner)
            if shove is not None:
                self._shift(path, shove)
        return entries


def _is_outer_corner(first: CollisionEntry, second: CollisionEntry) -> bool:
    """There the shorter shove is enough, and both would hold the target fast."""
    a, b = first._into, second._into
    return (
        isinstance(a, CollisionPolygon)
        and isinstance(b, CollisionPolygon)
        and first._into_path == second._into_path
        and a.dist_to_plane(b.get_collision_origin()) < 0
        and b.dist_to_plane(a.get_collision_origin()) < 0
    )


class CollisionHandlerFluidPusher(CollisionHandlerPusher):
    """Slides each target along what it meets on its way from its previous transform."""

    def _respond(
        self,
        path: Path,
        blocking: list[CollisionEntry],
        entries: list[CollisionEntry],
        traverser: "CollisionTraverser",
    ) -> list[CollisionEntry]:
        if not blocking:
            return entries
        root: Any = traverser._root
        placing = path.get_transform(root)
        noise = NOISE * (placing.get_pos().length() + 1)
        # Both are offsets from where the game put it, in the root's space.
        start, end = LVector3f(), LVector3f()
        limits: list[tuple[LVector3f, float]] = []
        for _ in range(SLIDES):
            stops = [stop for entry in blocking if (stop := self._stop(entry, 4 * noise))]
            if not stops:
                break
            _, depth, entry, normal = min(stops, key=lambda stop: stop[:2])
            origin = placing.get_mat().xform_point(entry._from.collision_origin)
            start = LVector3f(entry.get_contact_pos(root) - origin)
            limits.append((normal, end.dot(normal) + depth))
            end = engine.least_move(limits, noise)
            if end is None:
                end = start
                break
            blocking = list(filter(self._blocks, traverser._sweep(path, start, end)))
        else:
            end = start
        if end != LVector3f.zero():
            self._shift(path, root.get_mat(self._targets[path][0].get_parent()).xform_vec(end))
        return entries

    def _stop(
        self, entry: CollisionEntry, noise: float
    ) -> tuple[float, float, CollisionEntry, LVector3f] | None:
        """When an entry stops its from node, and how far and which way that must give."""
        if not entry.has_contact_pos() or (depth := hypot(*entry._pressing[1])) <= noise:
            return None
        normal = LVector3f(*entry._pressing[0])
        if self._horizontal:
            normal[up_axis()] = 0
            if normal.length() < 1e-3:
                return None
            depth /= normal.length()
        return entry.get_t(), depth, entry, normal.normalized()
