"""A 2D grid of solid and one-way tiles."""

import cython

if not cython.compiled:
    from typing import Any

    from ..aliases import Aabb, Bytes, Flag, Int, Vec
    from ..bvh.builder import BvhBuilder
    from ..bvh.tree import rounded_out
    from ..math.aabb import aabb_center, aabb_extent
    from ..math.buffers import flat_copy
    from ..math.tolerances import INF, SINGLE_NOISE
    from ..math.vec import ZERO, norm_l1, normalize_or
    from .concave import SubShape
    from .grid import PATCH, Grid
    from .shape import PLANAR


SOLID_TILE = cython.declare(Int, 1)
ONE_WAY_TILE = cython.declare(Int, 2)


@cython.final
@cython.cclass
class TileMap(Grid):
    """A rectangle for each tile that is not empty. Tiles can be edited in place."""

    tiles: Bytes  # by column, from the bottom up

    def __init__(self, tiles: Any, size: Any) -> None:
        Grid.__init__(self, "tiles", PLANAR, tiles.shape, size, 1)
        self.tiles = flat_copy(tiles, "B")
        self.is_tiled = self.is_filled = True
        # Every patch has a leaf, so that the order of a search does not depend on past edits.
        builder = BvhBuilder(self.tree, self.leaves)
        for leaf in range(self.leaves):
            i, j = self.cell(leaf, 0)
            builder.stage(leaf, rounded_out(self.span(i, j, i + PATCH, j + PATCH)))
        builder.rebuild(0, 0)
        sub_shape = SubShape()
        for leaf in range(self.leaves):
            self.tree.set_aabb(self.tree.slots[leaf], self.patch_aabb(leaf, sub_shape))
        self.tree.refit_all(0)
        self.bounds = ZERO, (self.columns * self.step_x, 0.0, self.rows * self.step_y)
        self.tree.size = norm_l1(self.bounds[1])

    def set_tile(self, i: Int, j: Int, kind: Int, material: Int) -> None:
        self.tiles[i * self.rows + j] = kind
        if self.has_materials:
            self.material_indices[i * self.rows + j] = material
        leaf = i // PATCH * self.patches + j // PATCH
        self.tree.refit(leaf, self.patch_aabb(leaf, SubShape()))

    @cython.cfunc
    def material_index(self, index: Int, point: Vec, normal: Vec) -> Int:
        """A piece spans several tiles, so this goes by the tile nearest a point just beneath the surface."""
        way = normalize_or((normal[0] / self.step_x, 0.0, normal[2] / self.step_y), ZERO)
        x = point[0] / self.step_x - SINGLE_NOISE * way[0]
        y = point[2] / self.step_y - SINGLE_NOISE * way[2]
        if not (-1.0 < x < self.columns + 1.0 and -1.0 < y < self.rows + 1.0):
            return -1
        column: Int = int(x)
        row: Int = int(y)
        found: Int = -1
        least = INF
        for i in range(column - 1, column + 2):
            for j in range(row - 1, row + 2):
                gap = max(i - x, x - i - 1.0, 0.0) + max(j - y, y - j - 1.0, 0.0)
                if gap < least and self.tile(i, j) != 0:
                    least = gap
                    found = self.material_indices[i * self.rows + j]
        return found

    @cython.cfunc
    def patch_aabb(self, leaf: Int, sub_shape: SubShape) -> Aabb:
        aabb = self.leaf_aabb(leaf, sub_shape)
        return rounded_out(aabb) if aabb[0][0] <= aabb[1][0] else aabb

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
    def span(self, left: Int, bottom: Int, right: Int, top: Int) -> Aabb:
        return (left * self.step_x, 0.0, bottom * self.step_y), (right * self.step_x, 0.0, top * self.step_y)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load(self, leaf: Int, part: Int, sub_shape: SubShape) -> Flag:
        """A tile is drawn out over its neighbours, so that no seam is the way out."""
        i, j = self.cell(leaf, part)
        kind = self.tile(i, j)
        if kind == 0:
            return False
        sub_shape.aabb = self.span(i, j, i + 1, j + 1)
        left = i - 1 if self.tile(i - 1, j) == kind else i
        right = i + 1 if self.tile(i + 1, j) == kind else i
        bottom = j - 1 if kind == SOLID_TILE and self.is_solid_run(left, right, j - 1) else j
        top = j + 1 if kind == SOLID_TILE and self.is_solid_run(left, right, j + 1) else j
        strip = self.span(left, bottom, right + 1, top + 1)
        sub_shape.a = aabb_center(strip)
        sub_shape.b = aabb_extent(strip)
        sub_shape.index = -1
        sub_shape.one_way = kind == ONE_WAY_TILE
        return True
