"""A 2D grid of solid and one-way tiles."""

import sys
from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache, partial
from operator import index, itemgetter
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .. import engine
from ..engine.hints import Vector
from .base import Collider, Size
from .materials import check_tile_materials, list_tile_materials, tile_material_indices
from .options import Options
from .planar import cell_size, check_cell
from .record import NodeRecord
from .stored import Array

MOST_TILES = 8192 * 8192

Rows: TypeAlias = str | Sequence[str] | ArrayLike
Marks: TypeAlias = str | int | Collection[int]


def _check_extent(height: int, width: int) -> None:
    if height * width > MOST_TILES:
        raise ValueError(f"rows has {height * width:,} tiles; the limit is {MOST_TILES:,}")
    if height * width == 0:
        raise ValueError("rows must have at least one tile")


def _read_rows(rows: Any) -> dict[str, Any]:
    """The tiles as numbers, which for text are its code points."""
    if isinstance(rows, str):
        # The line breaks next to triple quotes are not rows.
        rows = rows.splitlines()
        rows = rows[
            (len(rows) > 0 and not rows[0].strip()) : len(rows) - (len(rows) > 1 and not rows[-1].strip())
        ]
    _check_extent(max(engine.count_numbers(rows), 1), 1)
    if isinstance(rows, Sequence | np.ndarray) and np.ndim(rows[:1] if np.iterable(rows) else rows) > 0:
        is_text = all(
            isinstance(row, str) or (np.iterable(row) and all(isinstance(t, str) for t in row))
            for row in rows
        )
        if is_text:
            if any(len(tile) != 1 for row in rows if not isinstance(row, str) for tile in row):
                raise ValueError("rows given as lists must have one character for each tile")
            lines = [(row if isinstance(row, str) else "".join(row)).rstrip("\r\n") for row in rows]
            width = max(map(len, lines), default=0)
            _check_extent(len(lines), width)
            text = "".join(line.ljust(width) for line in lines).encode("utf-32-le", "surrogatepass")
            return {"tiles": np.frombuffer(text, "<i4").reshape(len(lines), width), "text": True}
    try:
        numbers = np.asarray(rows)
    except ValueError:
        raise ValueError("rows of numbers must be of equal length") from None
    return {"tiles": _check_tiles(numbers.astype("<i4") if numbers.dtype == bool else numbers), "text": False}


def _check_tiles(tiles: Any) -> Array:
    numbers = engine.read_array(tiles, "rows")
    if numbers.ndim != 2:
        raise ValueError(f"rows must be strings or a 2D array, not an array of the shape {numbers.shape}")
    _check_extent(*numbers.shape)
    whole: Array = numbers.clip(-(2**31), 2**31 - 1).astype("<i4")
    if (whole != numbers).any():
        raise ValueError("rows must hold whole numbers that fit in 32 bits")
    return whole


def _check_marks(marks: Any, name: str, text: bool, default: str) -> str | list[int]:
    if isinstance(marks, str) and (text or marks in (default, "")):
        return marks
    if text:
        raise TypeError(f"{name} must be a string of characters, since the rows are text")
    try:
        return sorted(map(index, marks)) if np.iterable(marks) else [index(marks)]
    except TypeError:
        raise TypeError(f"{name} must be one or more whole numbers, since the rows are numbers") from None


def _kinds(tiles: Array, text: bool, solid: Any, one_way_tiles: Any) -> Array:
    """0 for an empty tile, 1 for a solid one and 2 for a one-way one."""

    def among(marks: Any, otherwise: Any) -> Any:
        if isinstance(marks, str):
            return np.isin(tiles, [ord(mark) for mark in marks]) if text or not marks else otherwise
        return np.isin(tiles, marks)

    return np.where(among(one_way_tiles, False), 2, among(solid, tiles != 0)).astype(np.uint8)


@lru_cache(256)
def _kind_of(tile: int, text: bool, *marks: tuple[Any, ...]) -> int:
    solid, one_way_tiles = ("".join(part) if not part or isinstance(part[0], str) else part for part in marks)
    return int(_kinds(np.array(tile), text, solid, one_way_tiles))


def _put_tile(column: int, row: int, value: int, record: NodeRecord) -> None:
    sizes, data, shape = record.form.sizes, record.form.data, record.form.shape
    assert data is not None and record.form.edits is not None and isinstance(shape, engine.TileMap)
    height, width = data.layout[0][2]
    old = data.set_word(record.node, int(row * width + column), value)
    record.form.edits.note((column, row), partial(_put_tile, column, row, old))
    kind = _kind_of(value, sizes["text"], tuple(sizes["solid"]), tuple(sizes["one_way_tiles"]))
    pairs, tile = sizes["materials"], chr(value) if sizes["text"] else value
    place = bisect_left(pairs, tile, key=itemgetter(0))
    shape.set_tile(
        column, height - 1 - row, kind, place if place < len(pairs) and pairs[place][0] == tile else -1
    )


class TileMapCollider(Collider):
    """A grid with its first row on top and its origin at the bottom left.

    In strings, the characters of `solid` are solid and those of `one_way_tiles` are one-way. In an
    array every number but 0 is solid, unless `solid` and `one_way_tiles` are given as numbers.
    `materials` gives names to characters or numbers.
    """

    _kind = "tiles"
    _is_planar = True
    _is_editable = True
    tile_size = Size[float | tuple[float, float], float | Vector](
        "One number, or a width and a height.", cell_size
    )
    solid = Size[Marks, Marks]("The characters or numbers that are solid.", lambda marks: marks[:])
    one_way_tiles = Size[Marks, Marks]("The characters or numbers that are one-way.", lambda marks: marks[:])

    def __init__(
        self,
        rows: Rows,
        tile_size: float | Vector = 1,
        solid: Marks = "#",
        one_way_tiles: Marks = "-",
        *,
        materials: Mapping[Any, str | None] | None = None,
        **options: Unpack[Options],
    ) -> None:
        sizes = {"tile_size": tile_size, "solid": solid, "one_way_tiles": one_way_tiles}
        super().__init__(_read_rows(rows) | sizes | {"materials": list_tile_materials(materials)}, options)

    @property
    def materials(self) -> dict[Any, str]:
        """The name of each character or number that has one, as a copy."""
        return dict(self._record.size("materials"))

    @materials.setter
    def materials(self, materials: Mapping[Any, str | None] | None) -> None:
        self._record.resize({"materials": list_tile_materials(materials)})

    @property
    def rows(self) -> list[str] | Array:
        """The tiles, as strings or as a read-only array, whichever was given."""
        tiles: Array = self._record.size("tiles")
        return (
            [row.tobytes().decode("utf-32-le", "surrogatepass") for row in tiles]
            if self._record.size("text")
            else tiles
        )

    @rows.setter
    def rows(self, rows: Rows) -> None:
        self._record.resize(_read_rows(rows))

    def set_tile(self, column: int, row: int, tile: str | int) -> None:
        """Changes `rows[row][column]` to a character or a number. Row 0 is the top one."""
        record = self._record
        sizes, data = record.form.sizes, record.form.data
        assert data is not None
        height, width = data.layout[0][2]
        for name, place, count in (("column", column, width), ("row", row, height)):
            if not isinstance(place, int | np.integer):
                raise TypeError(f"{name} must be a whole number, not {type(place).__name__}")
            if not 0 <= place < count:
                raise ValueError(f"{name} must be from 0 to {count - 1}, but is {place}")
        if sizes["text"] != isinstance(tile, str):
            raise TypeError(
                f"tile must be a {'character' if sizes['text'] else 'whole number'}, as the rows are"
            )
        if isinstance(tile, str) and len(tile) != 1:
            raise ValueError(f"tile must be one character, but is {tile!r}")
        value = (
            ord(tile)
            if isinstance(tile, str)
            else engine.read_number(
                int(tile) if isinstance(tile, np.bool_) else tile, "tile", -(2**31), 2**31 - 1
            )
        )
        if value != int(value):
            raise ValueError(f"tile must be a whole number, but is {tile}")
        _put_tile(column, row, int(value), record)
        record.change(record.form, record.options)

    @staticmethod
    def _check(
        tiles: Any, text: Any, tile_size: Any, solid: Any, one_way_tiles: Any, materials: Any = ()
    ) -> dict[str, Any]:
        tiles = _check_tiles(tiles)
        if engine.read_flag(text, "text") and not 0 <= tiles.min() <= tiles.max() <= sys.maxunicode:
            raise ValueError("rows of text must hold only code points")
        return {
            "tiles": tiles,
            "text": bool(text),
            "tile_size": check_cell(tile_size, "tile_size"),
            "solid": _check_marks(solid, "solid", text, "#"),
            "one_way_tiles": _check_marks(one_way_tiles, "one_way_tiles", text, "-"),
            "materials": check_tile_materials(materials, text),
        }

    @staticmethod
    def _build(
        tiles: Array, text: bool, tile_size: Any, solid: Any, one_way_tiles: Any, materials: Any
    ) -> engine.Shape:
        shape = engine.TileMap(_kinds(tiles, text, solid, one_way_tiles)[::-1].T, tile_size)
        if materials:
            shape.set_materials(
                [name for _, name in materials], tile_material_indices(tiles, materials)[::-1].T
            )
        return shape
