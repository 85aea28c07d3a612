"""Which parts of a Tiled map collide, and how."""

import re
from collections.abc import Collection
from enum import IntEnum
from typing import Any, NamedTuple

from .properties import blaming, plain_names, read_amount, read_flag, read_friction, read_layer_set
from .tiled_data import Layer, Properties, Thing, Tile

COLLISION_WORDS = {"collision", "collider", "solid"}
OBSTACLE_WORDS = {"wall", "platform", "obstacle", "bound"}
FLOOR_WORDS = {"ground", "terrain"}  # seen from above, these are walked over
SIDES = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}


class Reach(IntEnum):
    """How much of a layer collides. Each step includes the one before."""

    NOTHING = 0
    TRIGGERS = 1
    MARKED = 2  # whatever has collision shapes, or properties that call for a collider
    EVERYTHING = 3


class Stance(NamedTuple):
    properties: Properties  # a layer's, with plain names
    reach: Reach
    is_guess: bool

    def admits(self, own: Properties, is_collision_shape: bool) -> bool:
        """Whether a tile or an object of the layer, with these plain properties, gets a collider."""
        said = verdict(own)
        if read_flag((self.properties | own).get("trigger", False), "trigger"):
            return self.reach >= Reach.TRIGGERS
        is_marked = said or is_collision_shape
        return said is not False and self.reach >= (Reach.MARKED if is_marked else Reach.EVERYTHING)


def stances_of(layers: list[Layer], solid: Collection[str] | None, is_top_down: bool) -> list[Stance]:
    chosen = _guessed_layers(layers, is_top_down) if solid is None else _named_layers(layers, solid)
    stances = []
    for layer, is_chosen in zip(layers, chosen, strict=True):
        with blaming(f"layer {layer.names[-1]!r}"):
            properties = plain_names(layer.properties)
            said = verdict(properties) if solid is None else is_chosen
            if layer.has_parallax and not said:
                reach = Reach.NOTHING
            elif said is not None:
                reach = Reach.EVERYTHING if said else Reach.TRIGGERS
            else:
                reach = Reach.EVERYTHING if is_chosen and not _marks_its_solids(layer) else Reach.MARKED
        stances.append(Stance(properties, reach, said is None and not layer.has_parallax))
    return stances


def full_properties(thing: Thing) -> Properties:
    return thing.properties if thing.tile is None else thing.tile.properties | thing.properties


def solid_mark(properties: Properties) -> bool | None:
    """What the properties say outright about being solid. Their names are plain."""
    for name in ("solid", "collides"):
        if name in properties:
            return read_flag(properties[name], name)
    return True if "bodytype" in properties else None


def verdict(properties: Properties) -> bool | None:
    """Whether the properties make it solid, rule that out, or leave it open."""
    mark = solid_mark(properties)
    return True if mark is None and (_side(properties) or has_velocity(properties)) else mark


def has_velocity(properties: Properties) -> bool:
    return "velocityx" in properties or "velocityy" in properties


def _side(properties: Properties) -> str | None:
    value = properties.get("oneway", False)
    word = str(value).strip().lower()
    return word if word in SIDES else "up" if read_flag(value, "one_way") else None


def options_in(properties: Properties) -> dict[str, Any]:
    """As for a collider, but with the name of a side for `one_way`, and `surface_velocity` in pixels."""
    options: dict[str, Any] = {
        "trigger": read_flag(properties.get("trigger", False), "trigger"),
        "one_way": _side(properties),
    }
    if "friction" in properties:
        options["friction"] = read_friction(properties["friction"])
    pixels = [
        read_amount(properties.get(f"surfacevelocity{axis}", 0), f"surface_velocity_{axis}") for axis in "xy"
    ]
    if any(pixels):
        options["surface_velocity"] = pixels
    return options | {
        name: read_layer_set(properties[name], name) for name in ("layer", "mask") if name in properties
    }


def material_in(own: Properties, tile: Tile | None, stance: Stance) -> str | None:
    """Its `material` property, or else its tile's class, or else its layer's property."""
    choices = own.get("material", ""), tile.class_name if tile else "", stance.properties.get("material", "")
    return next(filter(None, (str(choice).strip() for choice in choices)), None)


def _named_layers(layers: list[Layer], names: Collection[str]) -> list[bool]:
    known = dict.fromkeys(name for layer in layers for name in layer.names)
    for name in names:
        if name not in known:
            raise ValueError(f"solid names {name!r}, but the layers are {', '.join(map(repr, known))}")
    return [any(name in names for name in layer.names) for layer in layers]


def _guessed_layers(layers: list[Layer], is_top_down: bool) -> list[bool]:
    """The layers that are solid by their names."""
    words = [set() if layer.has_parallax else _words(" ".join(layer.names)) for layer in layers]
    wanted = COLLISION_WORDS
    if not any(wanted & some for some in words):
        wanted = OBSTACLE_WORDS if is_top_down else OBSTACLE_WORDS | FLOOR_WORDS
    return [bool(wanted & some) for some in words]


def _words(name: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)}


def _marks_its_solids(layer: Layer) -> bool:
    """Where some tiles or objects say that they are solid, the others are meant not to be."""
    contents = [tile.properties for tile in layer.tiles.values()] + list(map(full_properties, layer.things))
    return any(solid_mark(plain_names(properties)) for properties in contents)
