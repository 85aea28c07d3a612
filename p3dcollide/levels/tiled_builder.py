"""Turns a Tiled map into nodes and colliders, beneath a node that is not yet in any scene."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
from panda3d.core import NodePath

from ..colliders import Collider, OneWay
from ..colliders.stored import Array, protected_node
from ..engine.hints import Path
from .properties import blaming, plain_names, read_amount
from .tiled_data import (
    ID_BITS,
    MOST_COLLIDERS,
    MOST_TILES,
    Allowance,
    Layer,
    Map,
    Properties,
    Thing,
    Tile,
)
from .tiled_grid_plans import ONE_WAY_TILE, SOLID_TILE, GridPlan
from .tiled_rules import (
    SIDES,
    Reach,
    Stance,
    full_properties,
    has_velocity,
    material_in,
    options_in,
    stances_of,
)
from .tiled_shapes import (
    Figure,
    Plane,
    drawn_size,
    figure_of,
    figures_of_tile,
    frame_of,
    mapped,
    shift,
    stretch,
)

LONGEST_TAG = 16_000  # characters; longer ones may not fit in a .bam file


class Piece(NamedTuple):
    """A collider that is yet to be made."""

    figure: Figure
    options: dict[str, Any]
    tags: Properties


class Motion(NamedTuple):
    """A moving block that is yet to be made, in the level's own space."""

    velocity: Any
    offsets: list[Any] | None  # its waypoints, from where it starts
    rules: dict[str, Any]


class Placed(NamedTuple):
    thing: Thing
    layer: Layer
    node: Path
    colliders: list[Collider]
    motion: Motion | None


def tagged(path: Path, properties: Properties) -> Path:
    for name, value in properties.items():
        if len(name + str(value)) <= LONGEST_TAG and not name.startswith("p3dcollide"):
            path.set_tag(name, str(value))
    return path


class Builder:
    def __init__(self, source: Map, plane: Plane, scale: float) -> None:
        self.source = source
        self.plane = plane
        self.to_units = stretch(scale, -scale)
        self.to_pixels = stretch(1 / scale, -1 / scale)
        self.to_level = self.to_units @ shift(0, -source.size[1] if source.size else 0)
        self.things = {thing.id: (thing, layer) for layer in source.layers for thing in layer.things}
        self.routes: set[int] = set()  # polylines that only show blocks the way
        self.allowance = Allowance("colliders", MOST_COLLIDERS)
        self.grid_allowance = Allowance("cells in its tile colliders", 4 * MOST_TILES)
        self.colliders: list[Collider] = []
        self.placed: list[Placed] = []

    def build(self, name: str, solid: Collection[str] | None) -> Path:
        layers = self.source.layers
        stances = self._stances(solid)
        for layer, stance in zip(layers, stances, strict=True):
            for thing in layer.things:
                with blaming(f"layer {layer.names[-1]!r}: object {thing.id}"):
                    route = self._route(thing, layer, stance)
                self.routes |= set() if route is None else {route[0].id}
        # Counted first, so that too many are refused before any is made.
        for layer, stance in zip(layers, stances, strict=True):
            with blaming(f"layer {layer.names[-1]!r}"):
                self.allowance.spend(self._count(layer, stance))
        root = tagged(NodePath(name), self.source.properties)
        for layer, stance in zip(layers, stances, strict=True):
            node = tagged(root.attach_new_node(layer.names[-1]), layer.properties)
            with blaming(f"layer {layer.names[-1]!r}"):
                self._add_tiles(layer, stance, node)
                for thing in layer.things:
                    with blaming(f"object {thing.id}"):
                        self._add_thing(thing, layer, stance, node)
        return root

    def _stances(self, solid: Collection[str] | None) -> list[Stance]:
        """A map in which nothing at all would be solid is taken to be solid throughout."""
        stances = stances_of(self.source.layers, solid, self.plane.is_top_down)
        for layer, stance in zip(self.source.layers, stances, strict=True):
            with blaming(f"layer {layer.names[-1]!r}"):
                if any(_is_plain_solid(piece, stance) for piece in self._pieces_in(layer, stance)):
                    return stances
        return [stance._replace(reach=Reach.EVERYTHING) if stance.is_guess else stance for stance in stances]

    def _pieces_in(self, layer: Layer, stance: Stance) -> Iterator[Piece]:
        for gids in _alike(layer):
            yield from self._cell_pieces(gids[0], layer, stance)
        for thing in layer.things:
            with blaming(f"object {thing.id}"):
                pieces = self._thing_pieces(thing, layer, stance)
            yield from pieces

    def _count(self, layer: Layer, stance: Stance) -> int:
        loose = self._sort_tiles(layer, stance)[1]
        count = 0
        for block in layer.blocks if loose else ():
            gids, uses = np.unique(block.gids, return_counts=True)
            count += sum(
                len(loose.get(gid, ())) * use for gid, use in zip(gids.tolist(), uses.tolist(), strict=True)
            )
        for thing in layer.things:
            with blaming(f"object {thing.id}"):
                count += len(self._thing_pieces(thing, layer, stance))
            if count > MOST_COLLIDERS:
                break
        return count

    def _pieces(
        self, figures: Any, name: str, properties: Properties, tile: Tile | None, stance: Stance
    ) -> Iterator[Piece]:
        """Each figure comes with the collision shape that it is, if it is one."""
        for figure, shape in figures:
            tags = properties | (shape.properties if shape else {})
            own = plain_names(tags)
            if stance.admits(own, shape is not None):
                names = {"name": (shape and shape.name) or name, "material": material_in(own, tile, stance)}
                yield Piece(figure, options_in(stance.properties | own) | names, tags)

    def _cell_pieces(self, gid: int, layer: Layer, stance: Stance) -> list[Piece]:
        """In pixels from the bottom left of a cell."""
        tile = layer.tiles[gid]
        box = self.source.cell if tile.tileset.tile_render_size == "grid" else tile.size
        to_corner = shift(box[0] / 2, -box[1] / 2)
        figures = ((figure.under(to_corner), shape) for figure, shape in figures_of_tile(tile, gid, box))
        return list(self._pieces(figures, tile.class_name or layer.names[-1], tile.properties, tile, stance))

    def _thing_pieces(self, thing: Thing, layer: Layer, stance: Stance) -> list[Piece]:
        """In pixels, in the object's own frame."""
        if thing.id in self.routes:
            return []
        figures: Any = []
        if thing.tile is not None:
            figures = figures_of_tile(thing.tile, thing.flips, drawn_size(thing))
        elif figure := figure_of(thing):
            figures = [(figure, None)]
        return list(self._pieces(figures, name_of(thing, layer), full_properties(thing), thing.tile, stance))

    def _sort_tiles(self, layer: Layer, stance: Stance) -> tuple[list[GridPlan], dict[int, list[Piece]]]:
        """Tiles that fill their cells go in grids, one for each set of options. The rest are loose."""
        grids: dict[str, list[GridPlan]] = {}
        loose: dict[int, list[Piece]] = {}
        for gids in _alike(layer):
            for piece in self._cell_pieces(gids[0], layer, stance):
                if has_velocity(stance.properties):
                    raise ValueError("only objects can move, and not a tile layer")
                if not piece.figure.fills(self.source.cell):
                    for gid in gids:
                        loose.setdefault(gid, []).append(piece)
                    continue
                options, kind = dict(piece.options), SOLID_TILE
                if not options["trigger"]:
                    options["name"] = layer.names[-1]
                if options["one_way"] == "up" and not self.plane.is_top_down:
                    options["one_way"], kind = None, ONE_WAY_TILE
                material = options.pop("material")
                plans = grids.setdefault(repr(options), [])
                if not plans or not plans[-1].has_room_for(material):
                    plans.append(GridPlan(options))
                plans[-1].add(gids, kind, material)
        return [plan for plans in grids.values() for plan in plans], loose

    def _add_tiles(self, layer: Layer, stance: Stance, node: Path) -> None:
        grids, loose = self._sort_tiles(layer, stance)
        cell = np.array(self.source.cell)
        self.grid_allowance.spend(len(grids) * sum(block.gids.size for block in layer.blocks))
        for column, row, gids in layer.blocks:
            corner = self.to_level @ shift(*(column, row) * cell + layer.offset)
            for plan in grids:
                rows = plan.rows(gids)
                if rows.any():
                    self.allowance.spend(1)
                    size = cell * self.to_units[0, 0]
                    grid = plan.collider(rows, size, self._options(plan.options))
                    self.plane.place(grid, shift(*mapped(corner, (0, len(gids) * cell[1]))))
                    grid.reparent_to(node)
                    self.colliders.append(grid)
            present = np.unique(gids[np.isin(gids, list(loose))]).tolist() if loose else []
            for gid in present:
                with blaming(f"tile {gid & ID_BITS}"):
                    self._add_loose(
                        loose[gid], (np.argwhere(gids == gid)[:, ::-1] + (0, 1)) * cell, corner, node
                    )

    def _add_loose(self, pieces: list[Piece], places: Array, corner: Array, node: Path) -> None:
        """One tile's colliders, at each of its places in a block. Copying is quicker than making."""
        steps = mapped(self.to_units, places[1:] - places[0]).tolist()
        for piece in pieces:
            first = self._make(piece, corner @ shift(*places[0]), node)
            for step in steps:
                copy = first.copy_to(node)
                copy.set_pos(first.get_pos() + self.plane.vector(*step))
                self.colliders.append(copy)

    def _add_thing(self, thing: Thing, layer: Layer, stance: Stance, parent: Path) -> None:
        properties = full_properties(thing)
        if class_of(thing):
            properties = {"class": class_of(thing)} | properties
        node = tagged(parent.attach_new_node(protected_node(name_of(thing, layer))), properties)
        self.plane.place(node, self._frame(thing, layer) @ self.to_pixels)
        pieces = self._thing_pieces(thing, layer, stance)
        motion = self._motion(thing, layer, stance) if pieces else None
        if motion is not None:
            count = len(pieces)
            pieces = [
                piece._replace(figure=part) for piece in pieces for part in piece.figure.convex_pieces()
            ]
            self.allowance.spend(len(pieces) - count)
        colliders = [
            self._make(piece._replace(tags=properties | piece.tags), self.to_units, node) for piece in pieces
        ]
        self.placed.append(Placed(thing, layer, node, colliders, motion))

    def _frame(self, thing: Thing, layer: Layer) -> Array:
        return np.asarray(self.to_level @ shift(*layer.offset) @ frame_of(thing))

    def _options(self, options: dict[str, Any]) -> Any:
        """A one-way side is the map's, however the shape is flipped or turned."""
        side = options["one_way"]
        if "surface_velocity" in options:
            velocity = self.plane.vector(*mapped(self.to_units, options["surface_velocity"]))
            options = options | {"surface_velocity": velocity}
        return options | {"one_way": bool(side) and OneWay(self.plane.vector(*SIDES[side]), local=False)}

    def _make(self, piece: Piece, matrix: Array, parent: Path) -> Collider:
        collider = self.plane.collider(piece.figure.under(matrix), self._options(piece.options))
        tagged(collider, piece.tags).reparent_to(parent)
        if "surface_velocity" in piece.options:  # which is the map's too, however the shape is turned
            collider.surface_velocity = collider.get_relative_vector(
                parent.get_top(), collider.surface_velocity
            )
        self.colliders.append(collider)
        return collider

    def _route(self, thing: Thing, layer: Layer, stance: Stance) -> tuple[Thing, Layer] | None:
        """Other things have paths too, so one counts only for an object that collides and has a speed."""
        settings = stance.properties | plain_names(full_properties(thing))
        if not settings.get("path") or "speed" not in settings:
            return None
        if not self._thing_pieces(thing, layer, stance):
            return None
        route = self.things.get(settings["path"]) if isinstance(settings["path"], int) else None
        if route is None or len(route[0].points) < 2:
            raise ValueError(
                f"property 'path' must refer to a polyline or a polygon, not {settings['path']!r}"
            )
        return route

    def _motion(self, thing: Thing, layer: Layer, stance: Stance) -> Motion | None:
        settings = stance.properties | plain_names(full_properties(thing))
        rules = {
            name: settings[key]
            for key, name in (("whenblocked", "when_blocked"), ("turn", "turn"))
            if key in settings
        }
        if found := self._route(thing, layer, stance):
            route = found[0]
            points = mapped(self._frame(*found), route.points + route.points[: route.shape == "polygon"])
            speed = read_amount(settings["speed"], "speed") * self.to_units[0, 0]
            offsets = [self.plane.vector(*point) for point in points - points[0]]
            return Motion(self.plane.vector(speed, 0), offsets, rules)
        if not has_velocity(settings):
            return None
        pixels = [read_amount(settings.get(f"velocity{axis}", 0), f"velocity_{axis}") for axis in "xy"]
        return Motion(self.plane.vector(*mapped(self.to_units, pixels)), None, rules) if any(pixels) else None


def _alike(layer: Layer) -> list[list[int]]:
    """A layer's gids, in groups that collide alike. Most tiles have nothing of their own."""
    groups: dict[tuple[int, int], list[int]] = {}
    for gid, tile in layer.tiles.items():
        groups.setdefault((id(tile), gid & ~ID_BITS), []).append(gid)
    return list(groups.values())


def _is_plain_solid(piece: Piece, stance: Stance) -> bool:
    moves = has_velocity(stance.properties | plain_names(piece.tags))
    return not (moves or piece.options["trigger"] or piece.options["one_way"])


def class_of(thing: Thing) -> str:
    return thing.class_name or (thing.tile.class_name if thing.tile else "")


def name_of(thing: Thing, layer: Layer) -> str:
    return thing.name or class_of(thing) or layer.names[-1]
