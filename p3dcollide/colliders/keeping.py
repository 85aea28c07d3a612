"""Keeps colliders' Python objects for users, and lets go of those that no world can ever find.

A world keeps the objects of the colliders under its root. Those that wait for a world are kept here.
"""

import gc
import sys
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from panda3d.core import NodePath, WeakNodePath

from .. import engine

if TYPE_CHECKING:
    from .base import Collider

known: "WeakValueDictionary[int, Collider]" = WeakValueDictionary()
waiting: dict[int, "Collider"] = {}
_tidy_at = 64


def keep(collider: "Collider") -> None:
    path = collider._path
    mirror = engine.mirror_above(path)
    if mirror is not None:
        waiting.pop(path.get_key(), None)
        mirror.keep(path, collider)
        return
    waiting[path.get_key()] = collider
    if len(waiting) > _tidy_at:
        _tidy()


def _tidy() -> None:
    """Drops each waiting collider whose graph nothing else holds.

    Panda3D cannot say who holds a path, so the paths are let go for a moment. A node that still has
    a parent or a holder then is still within the user's reach.
    """
    global _tidy_at
    engine.tidy_mirrors()
    control = {0: object()}
    unheld = sys.getrefcount(control[0])
    keys = [key for key in list(waiting) if sys.getrefcount(waiting.get(key)) == unheld]
    colliders = [waiting.pop(key) for key in keys]
    colliders = [collider for collider in colliders if not collider.is_empty()]
    places = [(WeakNodePath(collider), collider._path.node()) for collider in colliders]
    for key in keys:
        known.pop(key, None)
    for collider in colliders:
        collider.clear()
        collider._path.clear()
    for collider, (place, node) in zip(colliders, places, strict=True):
        # Its record and this function hold the node; anything more is the user's.
        if node.get_num_parents() > 0 or node.get_ref_count() > 2:
            path = NodePath.any_path(node) if place.was_deleted() else place.get_node_path()
            NodePath.assign(collider, path)
            collider._path.assign(path)
            known[path.get_key()] = waiting[path.get_key()] = collider
    _tidy_at = 2 * len(waiting) + 64


def _tidy_with_garbage(phase: str, info: dict[str, Any]) -> None:
    if phase == "start" and info["generation"] == 2:
        _tidy()


gc.callbacks.append(_tidy_with_garbage)
