"""Where Tiled draws a shape, and the collider for it. Matrices are 3 by 3 and act on columns."""

from collections.abc import Iterator
from math import cos, radians, sin
from typing import Any, NamedTuple

import numpy as np
from panda3d.core import LMatrix3f, LMatrix4f, LVector3f

from .. import engine
from ..colliders import (
    CapsuleCollider,
    ChainCollider,
    CircleCollider,
    Collider,
    PolygonCollider,
    RectCollider,
)
from ..colliders.stored import Array
from ..engine.hints import Path
from .tiled_data import FLIPPED_X, FLIPPED_Y, TRANSPOSED, Pair, Thing, Tile

BOXED = ("rectangle", "ellipse", "capsule", "tile", "text")


def shift(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def stretch(x: float, y: float) -> Array:
    return np.array([[x, 0, 0], [0, y, 0], [0, 0, 1]], float)


def mapped(matrix: Array, points: Any) -> Array:
    return np.asarray(np.asarray(points, float) @ matrix[:2, :2].T + matrix[:2, 2])


def drawn_size(thing: Thing) -> Pair:
    if thing.tile is None:
        return thing.size
    return thing.size[0] or thing.tile.size[0], thing.size[1] or thing.tile.size[1]


def frame_of(thing: Thing) -> Array:
    """From the middle of an object's box, or the origin of its points, to its layer."""
    # Exact at quarter turns.
    c, s = (round(ratio(radians(thing.rotation)), 15) for ratio in (cos, sin))
    frame: Array = shift(*thing.position) @ np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]])
    if thing.shape not in BOXED:
        return frame
    anchor = "topleft" if thing.tile is None else thing.tile.tileset.alignment
    anchor = "bottomleft" if anchor in (None, "unspecified") else anchor
    width, height = drawn_size(thing)
    across, down = ("left" in anchor) - ("right" in anchor), ("top" in anchor) - ("bottom" in anchor)
    return frame @ shift(across * width / 2, down * height / 2)


def image_frame(tile: Tile, flips: int, box: Pair) -> Array:
    """From the top left of a tile's image to the middle of the box that it is drawn in."""
    if min(tile.size) <= 0:
        raise ValueError(f"a tile of tileset {tile.tileset.name!r} has no size")
    x, y = box[0] / tile.size[0], box[1] / tile.size[1]
    if tile.tileset.fill_mode == "preserve-aspect-fit":
        x = y = min(x, y)
    frame: Array = stretch(x, y) @ shift(-tile.size[0] / 2, -tile.size[1] / 2)
    slip = 0.0
    if flips & TRANSPOSED:
        frame = frame[[1, 0, 2]]
        slip = (box[1] - box[0]) / 2  # it keeps its bottom left corner
    offset = tile.tileset.tile_offset
    mirror = stretch(-1 if flips & FLIPPED_X else 1, -1 if flips & FLIPPED_Y else 1)
    return np.asarray(shift(offset.x * x + slip, offset.y * y + slip) @ mirror @ frame)


class Figure(NamedTuple):
    """A shape in its own pixels, and the matrix that places it."""

    shape: str
    size: Pair
    points: Any
    matrix: Array

    def under(self, matrix: Array) -> "Figure":
        return self._replace(matrix=matrix @ self.matrix)

    def corners(self) -> Array:
        if self.shape not in BOXED:
            return mapped(self.matrix, self.points)
        return mapped(self.matrix, np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * self.size / 2)

    def fills(self, cell: Pair) -> bool:
        """Whether it is just the cell whose bottom left corner is the origin."""
        if self.shape not in ("rectangle", "polygon"):
            return False
        corners = (self.corners() / cell).round(6).tolist()
        sides = np.abs(np.array(corners) - np.roll(corners, 1, axis=0)).sum(axis=1)
        return sorted(corners) == [[0, -1], [0, 0], [1, -1], [1, 0]] and bool((sides == 1).all())

    def convex_pieces(self) -> list["Figure"]:
        if self.shape in BOXED:
            return [self]
        points = np.array(self.points, float)
        if self.shape == "polyline":
            triangles: Any = [(index, index + 1, index + 1) for index in range(len(points) - 1)]
        else:
            triangles = engine.triangulate(np.insert(PolygonCollider(points).points, 1, 0.0, axis=1))
        if triangles is None:
            return [self]
        return [self._replace(shape="polygon", points=points[list(corners)]) for corners in triangles]


def figure_of(thing: Thing) -> Figure | None:
    """In the object's own frame. Points, text and shapes of no extent have none."""
    if thing.shape in ("polygon", "polyline") and len(thing.points) > 1:
        return Figure(thing.shape if len(thing.points) > 2 else "polyline", (0, 0), thing.points, np.eye(3))
    if thing.shape in ("rectangle", "ellipse", "capsule") and max(thing.size) > 0:
        return Figure(thing.shape if min(thing.size) > 0 else "rectangle", thing.size, None, np.eye(3))
    return None


def figures_of_tile(tile: Tile, flips: int, box: Pair) -> Iterator[tuple[Figure, Thing | None]]:
    """About the middle of its box: its collision shapes or, with none, its whole image."""
    frame = image_frame(tile, flips, box)
    drawn = [(figure, thing) for thing in tile.shapes if (figure := figure_of(thing))]
    for figure, thing in drawn:
        yield figure.under(frame @ frame_of(thing)), thing
    if not drawn:
        yield Figure("rectangle", tile.size, None, frame @ shift(tile.size[0] / 2, tile.size[1] / 2)), None


class Plane:
    """The plane that 2D colliders beneath a node lie in."""

    def __init__(self, parent: Path) -> None:
        self.second = engine.read_triple((0, 1), "up", engine.axes_around(parent, True)).index(1)
        self.is_top_down = LVector3f.up()[self.second] == 0

    def vector(self, x: float, y: float) -> LVector3f:
        vector = LVector3f(x, 0, 0)
        vector[self.second] = y
        return vector

    def place(self, path: Path, matrix: Array, is_upright: bool = False) -> None:
        """An upright shape is a 3D one, whose up axis takes the place of the second axis."""
        across, second, origin = (self.vector(x, y) for x, y in matrix[:2].T.tolist())
        if (across, second) == (self.vector(1, 0), self.vector(0, 1)) and not is_upright:
            path.set_pos(*origin)
            return
        depth = LVector3f(0, self.second == 2, self.second == 1)
        is_second_y = (self.second == 1) != (is_upright and self.is_top_down)
        rows = (across, second, depth) if is_second_y else (across, depth, second)
        path.set_mat(LMatrix4f(LMatrix3f(*rows), origin))

    def collider(self, figure: Figure, options: Any) -> Collider:
        """Unattached. Scale goes into the sizes, where the kind of shape allows."""
        shape, (width, height), _, matrix = figure
        if shape == "capsule" and width > height:
            width, height, matrix = height, width, matrix[:, [1, 0, 2]]
        x, y = np.linalg.norm(matrix[:2, :2], axis=0)
        is_sheared = abs(matrix[:2, 0] @ matrix[:2, 1]) > 1e-9 * x * y
        # These shapes are symmetrical, so a mirroring can be dropped.
        turn = matrix @ stretch(1 / x, np.sign(np.linalg.det(matrix)) / y)
        collider: Collider
        if shape == "ellipse":
            collider = CircleCollider(width * x / 2, **options)
            turn = turn @ stretch(1, height * y / (width * x))
        elif shape == "capsule":
            collider = CapsuleCollider(width * x / 2, height * x, **options)
            turn = turn @ stretch(1, y / x)
        elif shape == "rectangle" and not is_sheared:
            collider = RectCollider((width * x, height * y), **options)
        else:
            kind = ChainCollider if shape == "polyline" else PolygonCollider
            collider = kind(figure.corners() - matrix[:2, 2], **options)
            turn = shift(*matrix[:2, 2])
        self.place(collider, turn, shape == "capsule")
        return collider
