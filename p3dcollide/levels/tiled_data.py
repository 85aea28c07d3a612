"""What a Tiled map holds, whichever format it came in. Lengths are pixels, and y points down."""

from typing import Any, NamedTuple, TypeAlias

from ..colliders.stored import Array

MOST_BYTES = 128 * 2**20
MOST_TILES = 4096 * 4096
MOST_KINDS = 250_000
MOST_PIXELS = 1e9
MOST_OBJECTS = 100_000
MOST_COLLIDERS = 100_000

FLIPPED_X, FLIPPED_Y, TRANSPOSED = 1 << 31, 1 << 30, 1 << 29
ID_BITS = (1 << 28) - 1

Pair: TypeAlias = tuple[float, float]
Properties: TypeAlias = dict[str, Any]


class Tile(NamedTuple):
    class_name: str
    properties: Properties
    shapes: list["Thing"]  # from the collision editor, measured from the top left of the image
    size: Pair
    tileset: Any  # the parser's


class Thing(NamedTuple):
    """An object of an object layer, or one of a tile's collision shapes."""

    id: int
    name: str
    class_name: str
    properties: Properties
    shape: str  # rectangle, ellipse, capsule, polygon, polyline, tile, point or text
    points: list[Pair]
    position: Pair
    size: Pair
    rotation: float
    tile: Tile | None
    flips: int


class Block(NamedTuple):
    """A rectangle of a tile layer: all of it, or a chunk of an infinite map."""

    column: int
    row: int
    gids: Array


class Layer(NamedTuple):
    names: tuple[str, ...]  # those of its groups, then its own
    properties: Properties  # with those of its groups
    offset: Pair
    has_parallax: bool
    blocks: list[Block]
    tiles: dict[int, Tile]  # by the gids in its blocks, flips included
    things: list[Thing]


class Map(NamedTuple):
    properties: Properties
    cell: Pair
    size: Pair | None  # None if infinite
    layers: list[Layer]


class Allowance:
    """Counts something against its limit."""

    def __init__(self, what: str, most: int) -> None:
        self.what = what
        self.most = self.left = most

    def spend(self, count: int) -> None:
        self.left -= count
        if self.left < 0:
            raise ValueError(f"the map has too many {self.what}; the limit is {self.most:,}")
