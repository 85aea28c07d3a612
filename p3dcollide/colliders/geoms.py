"""Reads a model's visible geometry into arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from panda3d.core import (
    Character,
    Geom,
    GeomNode,
    GeomPrimitive,
    GeomVertexArrayFormat,
    GeomVertexData,
    GeomVertexFormat,
    LODNode,
    PandaNode,
)

from .. import engine
from ..engine.hints import Path
from .stored import DATA_NAME, Array

DEBUG_NAME = "p3dcollide-debug"

_INDEX_TYPES = {Geom.NT_uint8: np.uint8, Geom.NT_uint16: np.uint16, Geom.NT_uint32: np.uint32}


def model_geometry(node: Path) -> tuple[Array, Array]:
    """The vertices in use at and beneath a node, in its own space, and the triangles among them."""
    engine.check_graph(engine.read_path(node, "node"))
    clouds: list[Array] = []
    faces = [np.zeros((0, 3), np.int64)]
    count = 0
    for geom, matrix in _geoms(node.node(), np.eye(4)):
        indices = [(_indices(primitive.decompose()), primitive) for primitive in geom.get_primitives()]
        if not indices or not geom.get_vertex_data().has_column("vertex"):
            continue
        positions = _positions(geom.get_animated_vertex_data(True))
        is_used = np.zeros(len(positions), bool)
        for some, _ in indices:
            is_used[some] = True
        clouds.append(positions[is_used] @ matrix[:3, :3] + matrix[3, :3])
        numbers = count - 1 + np.cumsum(is_used)
        faces += [
            numbers[some].reshape(-1, 3)
            for some, primitive in indices
            if primitive.primitive_type == Geom.PT_polygons
        ]
        count += len(clouds[-1])
    if count == 0:
        raise ValueError(f"node {node.get_name()!r} has no geometry to fit a collider to")
    return engine.read_array(
        np.concatenate(clouds), f"the vertices of node {node.get_name()!r}"
    ), np.concatenate(faces)


def _geoms(node: PandaNode, matrix: Array) -> Iterator[tuple[Geom, Array]]:
    if isinstance(node, Character):
        node.update()
    if isinstance(node, GeomNode):
        for geom in node.get_geoms():
            yield geom, matrix
    children = list(node.children)
    if isinstance(node, LODNode) and 0 < node.get_num_switches() <= len(children):
        children = [children[min(range(node.get_num_switches()), key=node.get_out)]]
    for child in children:
        if child.name not in (DATA_NAME, DEBUG_NAME):
            yield from _geoms(child, np.array(child.get_transform().get_mat()) @ matrix)


def _indices(primitive: GeomPrimitive) -> Array:
    if not primitive.is_indexed():
        return np.arange(primitive.get_num_vertices()) + primitive.get_first_vertex()
    table: Any = primitive.get_vertices()
    return np.frombuffer(memoryview(table), _INDEX_TYPES[primitive.get_index_type()]).astype(np.int64)


def _positions(table: GeomVertexData) -> Array:
    """Panda3D does the unpacking, whatever the arrays, strides and numeric types."""
    plain = GeomVertexFormat.register_format(
        GeomVertexArrayFormat("vertex", 3, Geom.NT_float64, Geom.C_point)
    )
    array: Any = table.convert_to(plain).get_array(0)
    return np.frombuffer(memoryview(array), np.float64).reshape(-1, 3)
