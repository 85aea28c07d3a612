"""One view of Tiled's XML and JSON, and the calls into pytiled-parser.

The parser is handed one record at a time, with the format's defaults filled in. Given a whole map it
inflates tile data without limit, lets a JSON template override its instances, and refuses much that
Tiled writes, such as an empty layer in an infinite map or a template in the other format.
"""

import json
from collections.abc import Mapping
from typing import Any, TypeAlias
from xml.etree.ElementTree import Element, ParseError, fromstring

from .properties import read_flag
from .tiled_data import Properties

try:
    from pytiled_parser.parsers.json import layer as json_layer
    from pytiled_parser.parsers.json import properties as json_properties
    from pytiled_parser.parsers.json import tiled_object as json_object
    from pytiled_parser.parsers.json import tileset as json_tileset
    from pytiled_parser.parsers.tmx import layer as xml_layer
    from pytiled_parser.parsers.tmx import properties as xml_properties
    from pytiled_parser.parsers.tmx import tiled_object as xml_object
    from pytiled_parser.parsers.tmx import tileset as xml_tileset
except ImportError as error:
    raise ImportError(
        'load_tiled needs pytiled-parser: run pip install ".[tiled]" in the p3dcollide source folder'
    ) from error

Record: TypeAlias = Any  # an XML element, or a JSON object

XML_SUFFIXES = (".tmx", ".tsx", ".tx", ".xml")
JSON_SUFFIXES = (".tmj", ".tsj", ".tj", ".json")
LAYER_TAGS = ("layer", "objectgroup", "imagelayer", "group")
SHAPE_MARKS = ("ellipse", "capsule", "point", "polygon", "polyline", "text")
TILESET_FIELDS = ("tilewidth", "tileheight", "tilecount", "objectalignment", "tilerendersize", "fillmode")


def parse_document(content: bytes, suffix: str, kind: str) -> Record:
    """`kind` is what it should hold: a map, a tileset or a template."""
    if suffix.lower() not in XML_SUFFIXES + JSON_SUFFIXES:
        raise ValueError(f"its name must end in one of {', '.join(XML_SUFFIXES + JSON_SUFFIXES)}")
    is_xml = suffix.lower() in XML_SUFFIXES
    try:
        root = fromstring(content) if is_xml else json.loads(content)
    except (ParseError, ValueError, LookupError) as error:
        raise ValueError(f"it is not valid {'XML' if is_xml else 'JSON'}: {error}") from None
    found = root.tag if is_xml else root.get("type", kind) if isinstance(root, dict) else type(root).__name__
    if found != kind:
        raise ValueError(f"it holds {found!r}, and not a Tiled {kind}")
    return root


def fields(record: Record) -> Mapping[str, Any]:
    return record.attrib if isinstance(record, Element) else record


def parts(record: Record, tag: str) -> list[Record]:
    """The children of one kind. JSON lists them under the plural of their XML tag."""
    return record.findall(tag) if isinstance(record, Element) else list(record.get(f"{tag}s", ()))


def part(record: Record, tag: str) -> Record | None:
    return record.find(tag) if isinstance(record, Element) else record.get(tag)


def layers_in(record: Record) -> list[tuple[str, Record]]:
    """Each with its XML tag."""
    if isinstance(record, Element):
        return [(child.tag, child) for child in record if child.tag in LAYER_TAGS]
    return [(layer["type"].replace("tilelayer", "layer"), layer) for layer in record["layers"]]


def shape_mark(record: Record) -> str | None:
    return next((mark for mark in SHAPE_MARKS if part(record, mark) not in (None, False)), None)


def _some(record: Record, *names: str) -> dict[str, Any]:
    return {name: value for name, value in fields(record).items() if name in names}


def parse_properties(record: Record) -> Properties:
    given = part(record, "properties")
    if given is None:
        return {}
    if isinstance(given, dict):
        return given
    # Colours and file names stay text; the parser fails on a colour that is not set.
    if not isinstance(given, Element):
        plain: Any = [
            one | {"name": str(one["name"]), "type": "int" if one.get("type") == "int" else "string"}
            for one in given
        ]
        return dict(json_properties.parse(plain))
    others: Properties = {}
    for one in given.findall("property"):
        name, kind = one.attrib["name"], one.get("type")
        if kind == "class":
            others[name] = parse_properties(one)
        elif kind == "bool":
            others[name] = read_flag(one.get("value", "false"), name)
        elif kind in ("color", "file", "object"):
            one.set("type", "int" if kind == "object" else "string")
    return xml_properties.parse(given) | others


def parse_layer(record: Record) -> Any:
    """What all kinds of layer have, without the contents."""
    common = {"name": "", "offsetx": 0, "offsety": 0} | _some(
        record, "name", "offsetx", "offsety", "parallaxx", "parallaxy"
    )
    if isinstance(record, Element):
        return xml_layer.parse(_element("group", common), "utf-8")
    group: Any = common | {"type": "group", "layers": [], "opacity": 1, "visible": True}
    return json_layer.parse(group, "utf-8")


def parse_object(record: Record) -> Any:
    """Without its template, properties, tile or text."""
    defaults = {"id": 0, "x": 0, "y": 0, "width": 0, "height": 0, "rotation": 0, "name": ""}
    common = defaults | _some(record, *defaults, "type", "class")
    if not isinstance(record, Element):
        whole: Any = common | _some(record, "polygon", "polyline") | {"visible": True}
        return json_object.parse(whole, "utf-8")
    element = _element("object", common)
    for line in record.findall("polygon") + record.findall("polyline"):
        element.append(Element(line.tag, points=" ".join(line.attrib["points"].split())))
    return xml_object.parse(element, "utf-8")


def parse_tileset(record: Record) -> Any:
    """Without its images, and with only the class and size of each tile."""
    common: dict[str, Any] = {"name": "", "tilecount": 0, "columns": 0, "spacing": 0, "margin": 0}
    common |= _some(record, "name", *TILESET_FIELDS)
    common["tilecount"] = int(common["tilecount"])
    tiles = [
        _image_size(tile) | _some(tile, "type", "class", "width", "height") | {"id": int(fields(tile)["id"])}
        for tile in parts(record, "tile")
    ]
    offset = part(record, "tileoffset")
    shift = {axis: 0 if offset is None else int(fields(offset).get(axis, 0)) for axis in "xy"}
    if not isinstance(record, Element):
        whole: Any = common | {"tiles": tiles, "tileoffset": shift}
        return json_tileset.parse(whole, 1, "utf-8")
    element = _element("tileset", common)
    element.extend([_element("tileoffset", shift), *(_element("tile", tile) for tile in tiles)])
    return xml_tileset.parse(element, 1, "utf-8")


def _image_size(tile: Record) -> dict[str, Any]:
    if not isinstance(tile, Element):
        return {name[len("image") :]: size for name, size in _some(tile, "imagewidth", "imageheight").items()}
    image = tile.find("image")
    return {} if image is None else _some(image, "width", "height")


def _element(tag: str, attributes: dict[str, Any]) -> Element:
    return Element(tag, {name: str(value) for name, value in attributes.items()})
