"""Writes one description of a Tiled file as JSON or as XML."""

import json
from xml.etree.ElementTree import Element, SubElement, tostring

SUFFIXES = {"map": (".tmj", ".tmx"), "tileset": (".tsj", ".tsx"), "template": (".tj", ".tx")}
TYPES = {bool: "bool", int: "int", float: "float", str: "string"}
X, Y, D = 0x80000000, 0x40000000, 0x20000000


def props(**values):
    return [
        {"name": name, "type": "object" if name == "path" else TYPES[type(value)], "value": value}
        for name, value in values.items()
    ]


def points(*pairs):
    return [{"x": x, "y": y} for x, y in pairs]


def tile_layer(name, rows, **more):
    data = [gid for row in rows for gid in row]
    return {
        "type": "tilelayer",
        "name": name,
        "width": len(rows[0]),
        "height": len(rows),
        "data": data,
    } | more


def object_layer(name, *objects, **more):
    numbered = [{"id": number} | one for number, one in enumerate(objects, 1)]
    return {"type": "objectgroup", "name": name, "objects": numbered} | more


def box(x, y, width, height, **more):
    return {"x": x, "y": y, "width": width, "height": height} | more


def tileset(*tiles, **more):
    return {"name": "set", "tilewidth": 10, "tileheight": 10, "tilecount": 8, "tiles": list(tiles)} | more


def shaped(number, *shapes, **more):
    return {"id": number, "objectgroup": object_layer("", *shapes)} | more


def level(*layers, tiles=None, **more):
    """Ten cells of ten pixels each way, so that the pixel (x, y) is at (x / 10, 10 - y / 10)."""
    sizes = {"width": 10, "height": 10, "tilewidth": 10, "tileheight": 10}
    tilesets = [{"firstgid": 1} | (tiles or tileset())]
    return {"orientation": "orthogonal", "tilesets": tilesets, "layers": list(layers)} | sizes | more


def write(folder, name, kind, record, as_xml):
    path = folder / (name + SUFFIXES[kind][as_xml])
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(
        tostring(element(kind, record)) if as_xml else json.dumps(record | {"type": kind}).encode()
    )
    return path


def element(tag, record):
    made = Element(tag)
    is_layer = tag in ("layer", "objectgroup", "group", "imagelayer")
    holder = made
    if tag == "layer":
        holder = SubElement(made, "data", encoding=record.get("encoding", "csv"))
    for key, value in record.items():
        if key == "layers":
            made.extend(element(one["type"].replace("tilelayer", "layer"), one) for one in value)
        elif key in ("tilesets", "tiles", "objects", "chunks"):
            holder.extend(element(key[:-1], one) for one in value)
        elif key == "properties":
            SubElement(made, key).extend(element("property", one) for one in value)
        elif key in ("polygon", "polyline"):
            SubElement(made, key, points=" ".join(f"{one['x']},{one['y']}" for one in value))
        elif key in ("ellipse", "point", "capsule"):
            SubElement(made, key)
        elif key == "data":
            holder.text = value if isinstance(value, str) else ",".join(map(str, value))
        elif key == "imagewidth":
            SubElement(made, "image", width=str(value), height=str(record["imageheight"]))
        elif isinstance(value, dict):
            made.append(element(key, value))
        elif isinstance(value, bool):
            made.set(key, str(value).lower() if tag == "property" else str(int(value)))
        elif key not in ("imageheight", "encoding") and not (is_layer and key == "type"):
            (holder if key == "compression" else made).set(key, str(value))
    return made
