"""Which parts of a Tiled map collide, and how."""

import re
from collections.abc import Collection
from typing import Any

from .properties import plain_names, read_flag, read_layer_set
from .tiled_data import Layer, Properties, Thing

COLLISION_WORDS = {"collision", "collider", "solid"}
OBSTACLE_WORDS = {"wall", "platform", "obstacle", "bound"}
FLOOR_WORDS = {"ground", "terrain"}  # seen from above, these are walked over
SIDES = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}


def full_properties(thing: Thing) -> Properties:
    return thing.properties if thing.tile is None else thing.tile.properties | thing.properties


def solid_mark(properties: Properties) -> bool | None:
    """What the properties say outright about being solid. Their names are plain."""
    for name in ("solid", "collides"):
        if name in properties:
            return read_flag(properties[name], name)
    return True if "bodytype" in properties else None


def verdict(properties: Properties) -> bool | None:
    """Whether the properties call for a collider, rule one out, or leave it open."""
    if read_flag(properties.get("trigger", False), "trigger"):
        return True
    mark = solid_mark(properties)
    if mark is None and (_side(properties) or "velocityx" in properties or "velocityy" in properties):
        return True
    return mark


def _side(properties: Properties) -> str | None:
    value = properties.get("oneway", False)
    word = str(value).strip().lower()
    return word if word in SIDES else "up" if read_flag(value, "one_way") else None


def options_in(properties: Properties) -> dict[str, Any]:
    """As for a collider, but with the name of a side for `one_way`."""
    options = {
        "trigger": read_flag(properties.get("trigger", False), "trigger"),
        "one_way": _side(properties),
    }
    return options | {
        name: read_layer_set(properties[name], name) for name in ("layer", "mask") if name in properties
    }


def named_layers(layers: list[Layer], names: Collection[str]) -> list[bool]:
    known = dict.fromkeys(name for layer in layers for name in layer.names)
    for name in names:
        if name not in known:
            raise ValueError(f"solid names {name!r}, but the layers are {', '.join(map(repr, known))}")
    return [any(name in names for name in layer.names) for layer in layers]


def guessed_layers(layers: list[Layer], is_top_down: bool) -> list[bool]:
    """The layers that are solid by their names."""
    words = [set() if layer.has_parallax else _words(" ".join(layer.names)) for layer in layers]
    wanted = COLLISION_WORDS
    if not any(wanted & some for some in words):
        wanted = OBSTACLE_WORDS if is_top_down else OBSTACLE_WORDS | FLOOR_WORDS
    return [bool(wanted & some) for some in words]


def _words(name: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)}


def marks_its_solids(layer: Layer) -> bool:
    """Where some tiles or objects say that they are solid, the others are meant not to be."""
    contents = [tile.properties for tile in layer.tiles.values()] + list(map(full_properties, layer.things))
    return any(solid_mark(plain_names(properties)) for properties in contents)
