"""Touching pairs among bare spheres."""

import cython
import numpy as np

if not cython.compiled:
    from typing import Any

    from ..aliases import Floats
    from ..geometry.buffers import Indices, Points, flat_copy
    from ..geometry.convex import spheres_touch
    from ..geometry.vec import box_around, splat
    from .builder import Builder
    from .cursor import Cursor
    from .tree import Tree, rounded_out


def touching_spheres(center_rows: Any, radius_values: Any) -> Any:
    centers = Points(center_rows)
    radii: Floats = flat_copy(radius_values, "d")
    tree = Tree(centers.count)
    builder = Builder(tree, centers.count)
    for index in range(centers.count):
        builder.stage(index, rounded_out(box_around(centers.at(index), splat(radii[index]))))
    builder.rebuild(0, 0)
    cursor = Cursor()
    found = Indices()
    # In the tree's order, each search finds the last one's nodes still in the cache.
    for position in range(centers.count):
        index = builder.leaves[position]
        center = centers.at(index)
        cursor.near(tree, center, splat(radii[index]), splat(1.0))
        other = cursor.next(0.0)
        while other >= 0:
            if index < other and spheres_touch(center, centers.at(other), radii[index] + radii[other]):
                found.push(index)
                found.push(other)
            other = cursor.next(0.0)
    pairs = found.rows(2).astype(np.intp)
    return pairs[np.argsort(pairs[:, 0] * centers.count + pairs[:, 1])]
