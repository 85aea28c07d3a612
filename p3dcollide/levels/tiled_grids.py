"""Decodes a tile layer's data, inflating no more than its stated size."""

import base64
import sys
import zlib
from importlib import import_module
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from ..colliders.stored import Array
from .tiled_data import Allowance, Block
from .tiled_formats import Record, fields, part, parts

# The chunks of an infinite map become one grid, unless they fill less than one part in this many of it.
SPARSEST = 4


def read_blocks(layer: Record, is_infinite: bool, allowance: Allowance) -> list[Block]:
    data = part(layer, "data") if isinstance(layer, Element) else layer
    if data is None:
        raise ValueError("it has no data")
    storage = fields(data).get("encoding"), fields(data).get("compression")
    if not is_infinite:
        return [Block(0, 0, _read_gids(data, _shape(layer, allowance), *storage))]
    chunks = parts(data, "chunk")
    shapes = [_shape(chunk, allowance) for chunk in chunks]
    blocks = [
        Block(int(fields(chunk)["x"]), int(fields(chunk)["y"]), _read_gids(chunk, shape, *storage))
        for chunk, shape in zip(chunks, shapes, strict=True)
    ]
    if not blocks and _content(data, storage[0]):
        raise ValueError("the map is infinite, but this layer's tiles are not in chunks")
    return _joined(blocks) if blocks else []


def _shape(record: Record, allowance: Allowance) -> tuple[int, int]:
    height, width = int(fields(record)["height"]), int(fields(record)["width"])
    if min(height, width) < 1:
        raise ValueError(f"its size must be positive, but is {width} by {height}")
    allowance.spend(height * width)
    return height, width


def _content(record: Record, encoding: str | None) -> Any:
    if not isinstance(record, Element):
        return record.get("data", [])
    return (record.text or "").strip() if encoding else [tile.get("gid", 0) for tile in parts(record, "tile")]


def _read_gids(
    record: Record, shape: tuple[int, int], encoding: str | None, compression: str | None
) -> Array:
    content, count = _content(record, encoding), shape[0] * shape[1]
    if encoding == "base64":
        packed = _inflated(base64.b64decode("".join(content.split()), validate=True), compression, 4 * count)
        if len(packed) != 4 * count:
            raise _wrong_count(len(packed) > 4 * count, shape)
        return np.frombuffer(packed, "<u4").reshape(shape)
    if encoding not in (None, "csv"):
        raise ValueError(f"its encoding {encoding!r} is unknown")
    numbers = content.split(",", count) if isinstance(content, str) else content
    if len(numbers) != count:
        raise _wrong_count(len(numbers) > count, shape)
    return np.fromiter(map(int, numbers), np.uint32, count).reshape(shape)


def _wrong_count(is_more: bool, shape: tuple[int, int]) -> ValueError:
    return ValueError(f"its data holds {'more' if is_more else 'fewer'} than {shape[1]} by {shape[0]} tiles")


def _inflated(packed: bytes, compression: str | None, size: int) -> bytes:
    if not compression:
        return packed
    if compression in ("zlib", "gzip"):
        inflater: Any = zlib.decompressobj(zlib.MAX_WBITS + 16 * (compression == "gzip"))
        failure: type[Exception] = zlib.error
    elif compression == "zstd":
        try:
            zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
        except ImportError as error:
            raise ImportError(
                "Zstandard tile data needs backports.zstd: "
                'run pip install ".[tiled]" in the p3dcollide source folder'
            ) from error
        inflater, failure = zstd.ZstdDecompressor(), zstd.ZstdError
    else:
        raise ValueError(f"its compression {compression!r} is unknown")
    try:
        content: bytes = inflater.decompress(packed, size + 1)
    except failure as error:
        raise ValueError(f"its {compression} data is damaged: {error}") from None
    if len(content) <= size and not inflater.eof:
        raise ValueError(f"its {compression} data is cut short")
    return content


def _joined(blocks: list[Block]) -> list[Block]:
    left, top = min(block.column for block in blocks), min(block.row for block in blocks)
    width = max(block.column + block.gids.shape[1] for block in blocks) - left
    height = max(block.row + block.gids.shape[0] for block in blocks) - top
    if width * height > SPARSEST * sum(block.gids.size for block in blocks):
        return blocks
    whole = np.zeros((height, width), np.uint32)
    for column, row, gids in blocks:
        whole[row - top :, column - left :][: gids.shape[0], : gids.shape[1]] = gids
    return [Block(left, top, whole)]
