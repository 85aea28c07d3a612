"""Holds the Python objects of colliders and bodies that are under a world's root, but not tracked."""

from weakref import ref

import cython

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Flag
    from ..math.axes import Axes


# Weak references to the worlds of each root, by the key of its path.
WORLDS: dict[Any, list[Any]] = {}


@cython.final
@cython.cclass
class Retention:
    """One world's root, and the objects that it keeps for the user: just made, or stashed."""

    root: Any
    axes: Axes
    arrivals: dict[Any, Any]
    parked: dict[Any, Any]
    leavers: list[Any]  # those that have left, perhaps for a world that has yet to see them
    __weakref__: object

    def __init__(self, root: Any, axes: Axes) -> None:
        self.root = root
        self.axes = axes
        self.arrivals = {}
        self.parked = {}
        self.leavers = []
        WORLDS.setdefault(root.get_key(), []).append(ref(self))

    @cython.cfunc
    def close(self) -> None:
        key = self.root.get_key()
        WORLDS[key] = [other for other in WORLDS.get(key, []) if other() is not self]
        for kept in (self.arrivals, self.parked):
            self.leavers.extend(kept.values())
            kept.clear()
        self.pass_on_leavers()

    @cython.cfunc
    def park(self, path: Any, kept: Any) -> None:
        if self.root.is_ancestor_of(path):
            self.parked[id(kept)] = path, kept
        else:
            self.leavers.append((path, kept))

    @cython.cfunc
    def unpark(self, kept: Any) -> None:
        self.parked.pop(id(kept), None)

    @cython.cfunc
    def settle_arrivals(self, tracked: Any) -> None:
        while self.arrivals:
            key, (path, handle) = self.arrivals.popitem()
            if key not in tracked:
                self.park(path, handle)

    @cython.cfunc
    def release_parked(self) -> None:
        for key, (path, _) in list(self.parked.items()):
            if not self.root.is_ancestor_of(path) and key in self.parked:
                self.leavers.append(self.parked.pop(key))

    @cython.cfunc
    def pass_on_leavers(self) -> None:
        while self.leavers:
            path, kept = self.leavers.pop()
            if hasattr(kept, "_link"):
                keep_in_worlds(path, kept)


@cython.cfunc
def world_above(path: Any) -> Optional[Retention]:
    """The nearest world that a path is in."""
    while WORLDS and not path.is_empty():
        for reference in reversed(WORLDS.get(path.get_key(), ())):
            world: Optional[Retention] = reference()
            if world is not None:
                return world
        path = path.get_parent()
    return None


@cython.ccall
def keep_in_worlds(path: Any, handle: Any) -> Flag:
    """Has each world that a collider is in hold its Python object. False if it is in none."""
    is_kept: Flag = False
    above = path
    while WORLDS and not above.is_empty():
        for reference in WORLDS.get(above.get_key(), ()):
            world: Optional[Retention] = reference()
            if world is not None:
                is_kept = True
                world.arrivals[path.get_key()] = path, handle
        above = above.get_parent()
    return is_kept


def tidy_graphs() -> None:
    """Forgets dead worlds, and lets go of what was stashed under live ones and has since left."""
    for key in list(WORLDS):
        WORLDS[key] = [reference for reference in WORLDS[key] if reference() is not None]
        for reference in WORLDS[key]:
            world: Optional[Retention] = reference()
            if world is not None:
                world.release_parked()
                world.pass_on_leavers()
        if not WORLDS[key]:
            del WORLDS[key]
