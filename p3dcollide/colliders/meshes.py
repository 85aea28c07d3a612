"""The 3D shapes made of many points."""

from collections.abc import Sized
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .. import engine
from .base import Size
from .fitted import FittedCollider
from .options import Options
from .stored import Array

MOST_POINTS = 1_000_000
MOST_TRIANGLES = 20_000_000


def check_count(values: Any, name: str, most: int) -> None:
    """Comes before any copying, so that too much is refused at once."""
    if isinstance(values, Sized) and getattr(values, "ndim", 1) > 0 and len(values) > most:
        raise ValueError(f"{name} has {len(values):,} rows; the limit is {most:,}")


def check_rows(values: Any, name: str, width: int, least: int, most: int) -> Array:
    check_count(values, name, most)
    rows: Array = engine.read_array(values, name)
    if rows.size == 0 and rows.ndim == 1:
        rows = rows.reshape(0, width)
    if rows.ndim != 2 or rows.shape[1] != width:
        raise ValueError(f"{name} must have the shape (n, {width}), not {rows.shape}")
    if len(rows) < least:
        raise ValueError(f"{name} must have at least {least} row{'s' * (least > 1)}, but has {len(rows)}")
    return rows


class ConvexCollider(FittedCollider):
    """The solid hull of some points. They may be flat, in a line, or just one."""

    _kind = "convex"
    points = Size[Array, ArrayLike]("The points as given, read-only, with the shape (n, 3).", np.asarray)

    def __init__(self, points: ArrayLike, **options: Unpack[Options]) -> None:
        super().__init__({"points": points}, options)

    def hull(self) -> tuple[Array, Array]:
        """The corners of the hull, and its triangles as indices into them, anticlockwise from outside."""
        _, corners, triangles = self._record.form.shape.describe()
        return corners, triangles.copy()

    @staticmethod
    def _check(points: Any) -> dict[str, Any]:
        return {"points": check_rows(points, "points", 3, 1, MOST_POINTS)}

    @staticmethod
    def _build(points: Array) -> engine.Shape:
        return engine.hull_shape(points)

    @classmethod
    def _fit(cls, vertices: Array, triangles: Array) -> tuple[Array, dict[str, Any]]:
        return np.zeros(3), {"points": engine.convex_hull(vertices)[0]}


class MeshCollider(FittedCollider):
    """A two-sided surface of triangles, with no inside. It may move."""

    _kind = "mesh"
    vertices = Size[Array, ArrayLike]("The vertices, read-only, with the shape (n, 3).", np.asarray)
    triangles = Size[Array, ArrayLike]("Three vertex indices to a row, read-only.", np.asarray)

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike, **options: Unpack[Options]) -> None:
        super().__init__({"vertices": vertices, "triangles": triangles}, options)

    def set_mesh(self, vertices: ArrayLike, triangles: ArrayLike) -> None:
        """Replaces both arrays at once."""
        self._record.resize({"vertices": vertices, "triangles": triangles})

    @staticmethod
    def _check(vertices: Any, triangles: Any) -> dict[str, Any]:
        check_count(triangles, "triangles", MOST_TRIANGLES)
        points = check_rows(vertices, "vertices", 3, 0, 3 * MOST_TRIANGLES)
        indices = check_rows(triangles, "triangles", 3, 0, MOST_TRIANGLES)
        if indices.size and (indices.min() < 0 or indices.max() >= len(points)):
            row = ((indices < 0) | (indices >= len(points))).any(axis=1).argmax()
            raise ValueError(
                f"triangles[{row}] is {indices[row].astype(int).tolist()}, with {len(points)} vertices"
            )
        whole = indices.astype("<i4")
        if (whole != indices).any():
            raise ValueError(f"triangles[{(whole != indices).any(axis=1).argmax()}] must be whole numbers")
        return {"vertices": points, "triangles": whole}

    @staticmethod
    def _build(vertices: Array, triangles: Array) -> engine.Shape:
        return engine.Mesh("mesh", vertices, triangles)

    @classmethod
    def _fit(cls, vertices: Array, triangles: Array) -> tuple[Array, dict[str, Any]]:
        if len(triangles) == 0:
            raise ValueError("node has only lines or points, so no mesh can be made of it")
        return np.zeros(3), {"vertices": vertices, "triangles": triangles}
