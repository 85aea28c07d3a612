"""Concave shapes. Each is a tree whose leaves give triangles or tiles."""

import cython
import numpy as np

if not cython.compiled:
    from typing import Any

    from ..aliases import Box, Bytes, Flag, Floats, Int, Ints, Padding, Vec
    from ..geometry.buffers import Points, flat_copy
    from ..geometry.tolerances import INF
    from ..geometry.vec import ZERO, box_center, box_extent, empty_box, highest, lowest, magnitude, merged
    from .builder import Builder
    from .shapes import AS_GIVEN, PLANAR, UPRIGHT, Shape
    from .tree import Tree, rounded_out


# A leaf of a heightfield or a tile map is a square of this many cells a side.
PATCH = cython.declare(Int, 4)
SOLID_TILE = cython.declare(Int, 1)
ONE_WAY_TILE = cython.declare(Int, 2)


@cython.final
@cython.cclass
class Facet:
    """One piece of a concave shape, in the shape's own space."""

    # A triangle's corners; or a tile's strip, as its centre (a) and half-size (b).
    a: Vec
    b: Vec
    c: Vec
    box: Box  # the tile itself
    index: Int  # the number that users know a triangle by, or -1
    one_way: Flag
    padding: Padding

    def __init__(self) -> None:
        self.box = ZERO, ZERO
        self.set_triangle(-1, ZERO, ZERO, ZERO)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def set_triangle(self, index: Int, a: Vec, b: Vec, c: Vec) -> Flag:
        self.index = index
        self.a = a
        self.b = b
        self.c = c
        self.one_way = False
        return True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def bounds(self, is_tile: Flag) -> Box:
        if is_tile:
            return self.box
        return lowest(lowest(self.a, self.b), self.c), highest(highest(self.a, self.b), self.c)


@cython.cclass
class Source(Shape):
    tree: Tree
    bounds: Box
    leaves: Int
    per_leaf: Int
    is_tiled: Flag
    is_filled: Flag  # its pieces are the inside of a 2D shape, not a surface

    def __init__(self, name: str, alignment: Int, leaves: Int, per_leaf: Int) -> None:
        Shape.__init__(self, name, alignment)
        self.tree = Tree(leaves)
        self.bounds = ZERO, ZERO
        self.leaves = leaves
        self.per_leaf = per_leaf
        self.is_terrain = True
        self.is_tiled = self.is_filled = False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load(self, leaf: Int, part: Int, facet: Facet) -> Flag:
        """Fills in a facet, or gives False where there is none."""
        return False

    @cython.final
    @cython.cfunc
    @cython.exceptval(check=False)
    def leaf_box(self, leaf: Int, facet: Facet) -> Box:
        box = empty_box()
        for part in range(self.per_leaf):
            if self.load(leaf, part, facet):
                box = merged(box, facet.bounds(self.is_tiled))
        return box

    @cython.final
    @cython.cfunc
    def build(self) -> None:
        builder = Builder(self.tree, self.leaves)
        facet = Facet()
        for leaf in range(self.leaves):
            box = self.leaf_box(leaf, facet)
            if box[0][0] <= box[1][0]:
                builder.stage(leaf, rounded_out(box))
        if builder.count > 0:
            builder.rebuild(0, 0)
            self.bounds = self.tree.node_box(0)
        self.tree.size = magnitude(self.bounds[0]) + magnitude(self.bounds[1])

    def describe(self) -> tuple[str, Any, Any]:
        """Triangles come as three points each; tiles as two corners and (is one-way, 0, 0)."""
        points = Points()
        facet = Facet()
        for leaf in range(self.leaves):
            for part in range(self.per_leaf):
                if not self.load(leaf, part, facet):
                    continue
                if self.is_tiled:
                    facet.a, facet.b = facet.box[0], facet.box[1]
                    facet.c = 1.0 if facet.one_way else 0.0, 0.0, 0.0
                points.append(facet.a)
                points.append(facet.b)
                points.append(facet.c)
        return self.name, points.rows(), np.arange(points.count).reshape(-1, 3)


@cython.final
@cython.cclass
class Mesh(Source):
    """Also a chain, whose triangles repeat a corner, and a concave polygon."""

    vertices: Points
    corners: Ints

    def __init__(self, name: str, vertices: Any, triangles: Any) -> None:
        Source.__init__(self, name, AS_GIVEN if name == "mesh" else PLANAR, len(triangles), 1)
        self.vertices = Points(vertices)
        self.corners = flat_copy(triangles, "i")
        self.is_terrain = name == "mesh"
        self.is_filled = name == "polygon"
        self.build()
        self.tree.freeze()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load(self, leaf: Int, part: Int, facet: Facet) -> Flag:
        return facet.set_triangle(
            -1 if self.is_filled else leaf,
            self.vertices.at(self.corners[3 * leaf]),
            self.vertices.at(self.corners[3 * leaf + 1]),
            self.vertices.at(self.corners[3 * leaf + 2]),
        )


@cython.cclass
class Grid(Source):
    columns: Int  # cells along the first axis
    rows: Int
    patches: Int  # along the second axis
    step_x: float
    step_y: float

    def __init__(self, name: str, alignment: Int, cells: Any, steps: Any, per_cell: Int) -> None:
        self.columns, self.rows = cells
        self.step_x, self.step_y = steps
        self.patches = (self.rows + PATCH - 1) // PATCH
        leaves = self.patches * ((self.columns + PATCH - 1) // PATCH)
        Source.__init__(self, name, alignment, leaves, per_cell * PATCH * PATCH)

    @cython.final
    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def cell(self, leaf: Int, part: Int) -> tuple[Int, Int]:
        return leaf // self.patches * PATCH + (part >> 2), leaf % self.patches * PATCH + (part & 3)


@cython.final
@cython.cclass
class Heightfield(Grid):
    heights: Floats
    flipped: Bytes  # for each cell, whether its diagonal runs from (i + 1, j) to (i, j + 1)

    def __init__(self, heights: Any, spacing: Any, flipped: Any) -> None:
        cells = heights.shape[0] - 1, heights.shape[1] - 1
        Grid.__init__(self, "heightfield", UPRIGHT, cells, spacing, 2)
        self.heights = flat_copy(heights, "d")
        self.flipped = flat_copy(np.broadcast_to(flipped, cells), "B")
        self.build()
        self.tree.freeze()

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def point(self, i: Int, j: Int) -> Vec:
        return i * self.step_x, j * self.step_y, self.heights[i * (self.rows + 1) + j]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load(self, leaf: Int, part: Int, facet: Facet) -> Flag:
        i, j = self.cell(leaf, part >> 1)
        if i >= self.columns or j >= self.rows:
            return False
        half = part & 1
        flip: Int = self.flipped[i * self.rows + j]
        a = self.point(i + flip, j)
        b = self.point(i + 1 - flip, j + 1)
        c = self.point(i + flip, j + 1) if half else self.point(i + 1 - flip, j)
        # A sum with a NaN in it compares false.
        return a[2] + b[2] + c[2] < INF and facet.set_triangle(2 * (i * self.rows + j) + half, a, b, c)


@cython.final
@cython.cclass
class TileMap(Grid):
    tiles: Bytes  # by column, from the bottom up
    builder: Builder

    def __init__(self, tiles: Any, size: Any) -> None:
        Grid.__init__(self, "tiles", PLANAR, tiles.shape, size, 1)
        self.tiles = flat_copy(tiles, "B")
        self.is_tiled = self.is_filled = True
        self.builder = Builder(self.tree, 0)
        self.build()
        self.bounds = ZERO, (self.columns * self.step_x, 0.0, self.rows * self.step_y)
        self.tree.size = magnitude(self.bounds[1])

    def set_tile(self, i: Int, j: Int, kind: Int) -> None:
        self.tiles[i * self.rows + j] = kind
        leaf = i // PATCH * self.patches + j // PATCH
        self.tree.remove(leaf)
        box = self.leaf_box(leaf, Facet())
        if box[0][0] <= box[1][0]:
            self.builder.insert(leaf, rounded_out(box))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def tile(self, i: Int, j: Int) -> Int:
        return self.tiles[i * self.rows + j] if 0 <= i < self.columns and 0 <= j < self.rows else 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def is_solid_run(self, left: Int, right: Int, j: Int) -> Flag:
        for i in range(left, right + 1):
            if self.tile(i, j) != SOLID_TILE:
                return False
        return True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def span(self, left: Int, bottom: Int, right: Int, top: Int) -> Box:
        return (left * self.step_x, 0.0, bottom * self.step_y), (right * self.step_x, 0.0, top * self.step_y)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load(self, leaf: Int, part: Int, facet: Facet) -> Flag:
        """A tile is drawn out over its neighbours, so that no seam is the way out."""
        i, j = self.cell(leaf, part)
        kind = self.tile(i, j)
        if kind == 0:
            return False
        facet.box = self.span(i, j, i + 1, j + 1)
        left = i - 1 if self.tile(i - 1, j) == kind else i
        right = i + 1 if self.tile(i + 1, j) == kind else i
        bottom = j - 1 if kind == SOLID_TILE and self.is_solid_run(left, right, j - 1) else j
        top = j + 1 if kind == SOLID_TILE and self.is_solid_run(left, right, j + 1) else j
        strip = self.span(left, bottom, right + 1, top + 1)
        facet.a = box_center(strip)
        facet.b = box_extent(strip)
        facet.index = -1
        facet.one_way = kind == ONE_WAY_TILE
        return True
