"""Reads a Tiled map with its tilesets and templates."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import engine
from .properties import blaming, read_flag
from .tiled_data import (
    ID_BITS,
    MOST_BYTES,
    MOST_KINDS,
    MOST_OBJECTS,
    MOST_PIXELS,
    MOST_TILES,
    Allowance,
    Block,
    Layer,
    Map,
    Pair,
    Thing,
    Tile,
)
from .tiled_formats import (
    Record,
    fields,
    layers_in,
    parse_document,
    parse_layer,
    parse_object,
    parse_properties,
    parse_tileset,
    part,
    parts,
    shape_mark,
)
from .tiled_grids import read_blocks


class Tileset(NamedTuple):
    plain: Tile  # stands for each tile that has no entry of its own
    tiles: dict[int, Tile]


class Context(NamedTuple):
    """What the names and numbers in one file refer to."""

    folder: Path
    tilesets: list[tuple[int, Tileset]]  # each with its first gid, highest first

    def tile(self, gid: int) -> Tile:
        number = gid & ID_BITS
        for first, (plain, tiles) in self.tilesets:
            if first <= number:
                if number - first in tiles or not 0 < plain.tileset.tile_count <= number - first:
                    return tiles.get(number - first, plain)
                break
        raise ValueError(f"tile {number} is in none of the tilesets")


@contextmanager
def reading(culprit: object) -> Iterator[None]:
    """A record of the wrong form can fail in any of these ways."""
    with blaming(culprit):
        try:
            yield
        except KeyError as error:
            raise ValueError(f"{error} is missing") from None
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        except (AttributeError, IndexError, OverflowError, TypeError) as error:
            raise ValueError(f"it is malformed: {error}") from None


def _number(value: Any, name: str) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a number, not {value!r}") from None
    # Rounded, so that no size is too small to divide by.
    return round(engine.read_number(number, name, -MOST_PIXELS, MOST_PIXELS), 6)


def _pair(values: Any, name: str) -> Pair:
    first, second = (_number(value, name) for value in values)
    return first, second


class Reader:
    def __init__(self) -> None:
        self.bytes = Allowance("bytes in its files", MOST_BYTES)
        self.tiles = Allowance("tiles", MOST_TILES)
        self.objects = Allowance("objects and layers", MOST_OBJECTS)
        self.kinds = Allowance("different tiles, counted layer by layer", MOST_KINDS)
        self.files: dict[tuple[Path, str], Any] = {}

    def read_map(self, path: Path) -> Map:
        with reading(path):
            root = self._document(path, "map")
            given = fields(root)
            if given["orientation"] != "orthogonal":
                raise ValueError(f"it is {given['orientation']}, and only orthogonal maps can be loaded")
            cell = _pair((given["tilewidth"], given["tileheight"]), "the tile size")
            if min(cell) <= 0:
                raise ValueError(f"the tile size must be positive, but is {cell[0]:g} by {cell[1]:g}")
            size = None
            if not read_flag(given.get("infinite", False), "infinite"):
                columns, rows = _pair((given["width"], given["height"]), "the map's size")
                size = columns * cell[0], rows * cell[1]
            context = self._context(path.parent, parts(root, "tileset"))
            top = Layer((), {}, (0.0, 0.0), False, [], {}, [])
            return Map(parse_properties(root), cell, size, self._layers(root, top, context, size is None))

    def _document(self, path: Path, kind: str) -> Record:
        self.bytes.spend(path.stat().st_size)
        if not path.is_file():
            raise ValueError("it is not a file")
        return parse_document(path.read_bytes(), path.suffix, kind)

    def _linked(self, folder: Path, source: str, kind: str) -> Any:
        """A tileset or a template, each read once."""
        with reading(f"{kind} {source!r}"):
            path = folder / source
            key = path.resolve(), kind
            if key not in self.files:
                self.files[key] = None
                try:
                    root = self._document(path, kind)
                except OSError as error:
                    raise ValueError(f"{path} cannot be read: {error.strerror}") from None
                self.files[key] = (self._tileset if kind == "tileset" else self._template)(root, path.parent)
            if self.files[key] is None:
                raise ValueError("it refers to itself")
            return self.files[key]

    def _context(self, folder: Path, references: list[Record]) -> Context:
        tilesets = [
            (
                int(fields(one)["firstgid"]),
                self._linked(folder, fields(one)["source"], "tileset")
                if "source" in fields(one)
                else self._tileset(one, folder),
            )
            for one in references
        ]
        return Context(folder, sorted(tilesets, key=lambda pair: -pair[0]))

    def _tileset(self, record: Record, folder: Path) -> Tileset:
        parsed = parse_tileset(record)
        size = _pair((parsed.tile_width, parsed.tile_height), "the tile size")
        _pair(parsed.tile_offset, "the tile offset")
        plain = Tile("", {}, [], size, parsed)
        tiles: dict[int, Tile] = {}
        for one in parts(record, "tile"):
            tile = parsed.tiles[int(fields(one)["id"])]
            with reading(f"tile {tile.id}"):
                group = part(one, "objectgroup")
                tiles[tile.id] = Tile(
                    tile.class_ or "",
                    parse_properties(one),
                    [] if group is None else self._things(group, Context(folder, [])),
                    _pair((tile.width or size[0], tile.height or size[1]), "its size"),
                    parsed,
                )
        return Tileset(plain, tiles)

    def _template(self, root: Record, folder: Path) -> Thing:
        tileset, thing = part(root, "tileset"), part(root, "object")
        if thing is None:
            raise ValueError("it has no object")
        return self._thing(thing, self._context(folder, [] if tileset is None else [tileset]))

    def _layers(self, record: Record, group: Layer, context: Context, is_infinite: bool) -> list[Layer]:
        layers: list[Layer] = []
        for kind, one in layers_in(record):
            self.objects.spend(1)
            with reading(f"layer {fields(one).get('name', '')!r}"):
                parsed = parse_layer(one)
                offset = _pair(parsed.offset, "its offset")
                layer = group._replace(
                    names=(*group.names, str(parsed.name)),
                    properties=group.properties | parse_properties(one),
                    offset=(group.offset[0] + offset[0], group.offset[1] + offset[1]),
                    has_parallax=group.has_parallax or tuple(parsed.parallax_factor) != (1, 1),
                )
                if kind == "group":
                    layers += self._layers(one, layer, context, is_infinite)
                elif kind == "objectgroup":
                    layers.append(layer._replace(things=self._things(one, context)))
                elif kind == "layer":
                    blocks = read_blocks(one, is_infinite, self.tiles)
                    layers.append(layer._replace(blocks=blocks, tiles=self._tiles_in(blocks, context)))
                elif kind != "imagelayer":
                    raise ValueError(f"its type {kind!r} is unknown")
        return layers

    def _tiles_in(self, blocks: list[Block], context: Context) -> dict[int, Tile]:
        if not blocks:
            return {}
        gids = np.unique(np.concatenate([block.gids.ravel() for block in blocks]))
        self.kinds.spend(len(gids))
        return {gid: context.tile(gid) for gid in gids.tolist() if gid & ID_BITS}

    def _things(self, layer: Record, context: Context) -> list[Thing]:
        records = parts(layer, "object")
        self.objects.spend(len(records))
        things: list[Thing] = []
        for record in records:
            with reading(f"object {fields(record).get('id', len(things) + 1)}"):
                things.append(self._thing(record, context))
        return things

    def _thing(self, record: Record, context: Context) -> Thing:
        given, parsed, mark = fields(record), parse_object(record), shape_mark(record)
        gid = int(given.get("gid", 0))
        thing = Thing(
            int(parsed.id),
            str(parsed.name),
            str(parsed.class_ or ""),
            parse_properties(record),
            "tile" if gid else mark or "rectangle",
            [_pair(point, "its points") for point in getattr(parsed, "points", ())],
            _pair(parsed.coordinates, "its position"),
            _pair(parsed.size, "its size"),
            _number(parsed.rotation, "its rotation"),
            context.tile(gid) if gid else None,
            gid & ~ID_BITS,
        )
        if min(thing.size) < 0:
            raise ValueError(f"its size must not be negative, but is {thing.size[0]:g} by {thing.size[1]:g}")
        if "template" not in given:
            return thing
        # An instance stores only what it overrides.
        template: Thing = self._linked(context.folder, given["template"], "template")
        form = thing if gid or mark else template
        return form._replace(
            id=thing.id,
            name=(thing if "name" in given else template).name,
            class_name=thing.class_name or template.class_name,
            properties=template.properties | thing.properties,
            position=thing.position,
            size=(thing if "width" in given or "height" in given else template).size,
            rotation=(thing if "rotation" in given else template).rotation,
        )
