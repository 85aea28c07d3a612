"""Keeps colliders' Python objects for users, and lets go of those that no world can ever find.

A world keeps the objects of the colliders under its root. Those that wait for a world are kept here.
"""

import gc
import sys
import threading
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from panda3d.core import NodePath, PandaNode

from .. import engine
from ..engine.hints import Path

if TYPE_CHECKING:
    from .base import Collider

# Both by the key of the path.
known: "WeakValueDictionary[int, Collider]" = WeakValueDictionary()
waiting: dict[int, "Collider"] = {}
_tidy_at = 64
_tidying = threading.Lock()


def keep(collider: "Collider") -> None:
    key = collider._path.get_key()
    if engine.keep_in_worlds(collider._path, collider):
        waiting.pop(key, None)
        return
    waiting[key] = collider
    if len(waiting) > _tidy_at:
        _tidy()


def keep_all_under(root: Path) -> None:
    """Gives a new world the colliders that are there already, whoever has kept them so far."""
    for collider in list(known.values()):
        if root.is_ancestor_of(collider._path):
            keep(collider)


def _tidy() -> None:
    """The garbage collector calls this too, on any thread and even from within it."""
    global _tidy_at
    if threading.current_thread() is not threading.main_thread() or not _tidying.acquire(blocking=False):
        return
    try:
        engine.tidy_graphs()
        # Dropping a collider can leave those beneath it out of reach.
        while _drop_unreachable():
            pass
        _tidy_at = 2 * len(waiting) + 64
    finally:
        _tidying.release()


def _drop_unreachable() -> bool:
    """Drops each waiting collider that neither Python nor a scene graph holds. True if there was one.

    Panda3D cannot say who holds a path, so the paths are let go for a moment. Those that can be found
    again are within the user's reach.
    """
    control = {0: object()}
    unheld = sys.getrefcount(control[0])
    keys = [key for key in list(waiting) if sys.getrefcount(waiting.get(key)) == unheld]
    places = [(waiting[key], waiting[key]._record.node, _addresses(waiting[key]._path)) for key in keys]
    for key, (collider, _, _) in zip(keys, places, strict=True):
        del waiting[key], known[key]
        collider.clear()
        collider._path.clear()
    dropped = False
    for collider, node, addresses in places:
        # One reference to the node is its record's.
        path = _find_path(node, addresses) if node.get_ref_count() > 1 else None
        if path is None:
            dropped = True
        else:
            NodePath.assign(collider, path)
            collider._path.assign(path)
            known[path.get_key()] = waiting[path.get_key()] = collider
    return dropped


def _addresses(path: Path) -> list[int]:
    """Names a path's nodes, from the bottom up, without holding them."""
    return [node.this for node in path.nodes]  # type: ignore[attr-defined]


def _find_path(node: PandaNode, addresses: list[int]) -> Path | None:
    if len(addresses) == 1:
        return NodePath(node)
    for parent in node.parents:
        above = _find_path(parent, addresses[1:]) if parent.this == addresses[1] else None  # type: ignore[attr-defined]
        if above is not None and parent.find_stashed(node) < 0:
            return NodePath(above, node)
        if above is not None:
            return above.stashed_children[parent.find_stashed(node)]
    return None


def _tidy_with_garbage(phase: str, info: dict[str, Any]) -> None:
    if phase == "start" and info["generation"] == 2:
        _tidy()


gc.callbacks.append(_tidy_with_garbage)
