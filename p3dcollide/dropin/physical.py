"""What the handlers that move nodes share."""

import warnings
from typing import TYPE_CHECKING, Any

from panda3d.core import DriveInterface, LVector3f, NodePath

from .. import engine
from ..engine.hints import Path
from .entry import CollisionEntry
from .handlers import CollisionHandlerEvent, collider_path

if TYPE_CHECKING:
    from .traverser import CollisionTraverser


def up_axis() -> int:
    return 1 if LVector3f.up()[1] else 2


class CollisionHandlerPhysical(CollisionHandlerEvent):
    """Moves a target node for each from node, and sends events as well."""

    def __init__(self) -> None:
        super().__init__()
        self._targets: dict[Path, tuple[Path, DriveInterface | None]] = {}
        self._center: Path = NodePath()
        self._has_contact = False

    def add_collider(
        self, collider: Path, target: Path, drive_interface: DriveInterface | None = None
    ) -> None:
        """Says which node to move for a from node. The traverser needs its own `add_collider` too."""
        if drive_interface is not None and not isinstance(drive_interface, DriveInterface):
            raise TypeError(f"drive_interface must be a DriveInterface, not {type(drive_interface).__name__}")
        self._targets[collider_path(collider)] = NodePath(engine.read_path(target, "target")), drive_interface

    def remove_collider(self, collider: Path) -> bool:
        """Forgets a from node's target. False if it had none."""
        return self._targets.pop(collider, None) is not None

    def has_collider(self, collider: Path) -> bool:
        """Whether a from node has a target."""
        return collider in self._targets

    def clear_colliders(self) -> None:
        """Forgets every target."""
        self._targets.clear()

    def set_center(self, center: Path) -> None:
        """Surfaces that face away from this node then move nothing."""
        if not isinstance(center, NodePath):
            raise TypeError(f"center must be a NodePath, not {type(center).__name__}")
        self._center = NodePath(center)

    def clear_center(self) -> None:
        """Undoes `set_center`."""
        self._center = NodePath()

    def get_center(self) -> Path:
        """The node given to `set_center`, or an empty path."""
        return NodePath(self._center)

    def has_center(self) -> bool:
        """Whether a centre is set."""
        return not self._center.is_empty()

    def has_contact(self) -> bool:
        """Whether the last traversal met anything tangible."""
        return self._has_contact

    @property
    def center(self) -> Path | None:
        """The node given to `set_center`, or None."""
        return self.get_center() if self.has_center() else None

    @center.setter
    def center(self, center: Path | None) -> None:
        self.set_center(NodePath() if center is None else center)

    def _handle(self, entries: list[CollisionEntry], traverser: "CollisionTraverser") -> None:
        groups: dict[Path, list[CollisionEntry]] = {}
        for entry in entries:
            groups.setdefault(entry._mover[0], []).append(entry)
        self._has_contact = False
        announced: list[CollisionEntry] = []
        for path, group in groups.items():
            blocking = list(filter(self._blocks, group))
            self._has_contact |= bool(blocking)
            if path in self._targets:
                announced += self._respond(path, blocking, group, traverser)
            else:
                message = f"{type(self).__name__} has no target for {path}; call its add_collider too"
                warnings.warn(message, RuntimeWarning, stacklevel=3)
                announced += group
        self._announce(announced)

    def _blocks(self, entry: CollisionEntry) -> bool:
        if not (entry._from.is_tangible() and entry._is_into_tangible()):
            return False
        center = self._center
        return center.is_empty() or entry.get_surface_point(center).dot(entry.get_surface_normal(center)) <= 0

    def _respond(
        self,
        path: Path,
        blocking: list[CollisionEntry],
        entries: list[CollisionEntry],
        traverser: "CollisionTraverser",
    ) -> list[CollisionEntry]:
        """Moves one from node's target, and gives the entries to send events for."""
        raise NotImplementedError

    def _shift(self, path: Path, offset: Any) -> None:
        """Moves a target within its parent. Its previous transform stays, as after `set_fluid_pos`."""
        target, drive = self._targets[path]
        transform = target.get_transform()
        target.set_transform(transform.set_pos(transform.get_pos() + offset))
        if drive is not None:
            drive.set_mat(target.get_mat())
            drive.force_dgraph()
