"""A place where something meets a piece, and the rule that hides the seams between pieces."""

import cython

if not cython.compiled:
    from ..aliases import Flag, Int, Vec
    from ..geometry.convex import Convex
    from ..geometry.tolerances import INF
    from ..geometry.vec import ZERO
    from .item import NO_ITEM, Item
    from .placement import Pieces


@cython.final
@cython.cclass
class Touch:
    item: Item
    part: Item  # what touches it
    piece: Convex
    index: Int  # the triangle, or -1
    value: float  # the gap of a contact, or the time of a hit
    normal: Vec
    point: Vec
    level: float  # how far the piece reaches along the normal
    is_one_way: Flag
    is_inside: Flag
    is_hidden: Flag
    # Filled in by bodies.
    surface: Vec  # on an edge, the normal of the face above it
    corner: Vec  # its first normal, where `surface` has taken that one's place; otherwise zero
    role: Int

    def __init__(self) -> None:
        self.piece = Convex()
        self.normal = self.point = self.surface = self.corner = ZERO
        self.level = 0.0
        self.role = 0
        self.clear()

    @cython.cfunc
    def clear(self) -> None:
        self.item = self.part = NO_ITEM
        self.value = INF
        self.index = -1
        self.is_one_way = self.is_inside = self.is_hidden = False

    @cython.cfunc
    def record(self, item: Item, pieces: Pieces, value: float, normal: Vec, point: Vec) -> None:
        self.item = item
        self.piece.copy(pieces.piece)
        self.index = pieces.facet.index
        self.is_one_way = item.settings.is_one_way or pieces.facet.one_way
        self.value = value
        self.normal = self.surface = normal
        self.point = point
        self.level = self.piece.height(normal)
        self.is_inside = self.is_hidden = False

    @cython.cfunc
    def copy(self, other: "Touch") -> None:
        self.item = other.item
        self.part = other.part
        self.piece.copy(other.piece)
        self.index = other.index
        self.value = other.value
        self.normal = self.surface = other.normal
        self.point = other.point
        self.level = other.level
        self.is_one_way = other.is_one_way
        self.is_inside = other.is_inside
        self.is_hidden = False

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def covers(self, piece: Convex, slack: float) -> Flag:
        """Whether a piece lies wholly behind this touch's plane.

        Whatever stays in front of the plane cannot meet that piece, so its edges are mere seams.
        """
        return piece.height(self.normal) <= self.level + slack

    @cython.cfunc
    def offer(
        self, item: Item, pieces: Pieces, value: float, normal: Vec, point: Vec, tie: float, slack: float
    ) -> Flag:
        """Keeps the lower value. Within `tie` of each other, a face wins over a seam that it covers."""
        if value == INF or value > self.value + tie:
            return False
        least = min(value, self.value)
        if value >= self.value - tie:
            covered = self.covers(pieces.piece, slack)
            covering: Flag = self.piece.height(normal) <= pieces.piece.height(normal) + slack
            if (covered and not covering) or (covered == covering and value >= self.value):
                self.value = least
                return False
        self.record(item, pieces, least, normal, point)
        return True
