"""The base of the colliders that can be fitted to a model."""

from typing import Any, Self, Unpack

import numpy as np

from .. import engine
from ..engine.hints import Path
from .base import Collider
from .geoms import model_geometry
from .options import Options, check_option
from .stored import Array


class FittedCollider(Collider):
    @classmethod
    def from_model(cls, node: Path, **options: Unpack[Options]) -> Self:
        """Fits the shape around the geometry at and beneath a node, and attaches it to that node.

        `center` shifts the fit. With another `parent`, the collider keeps the model's place in the world.
        """
        parent = options.pop("parent", None)
        if parent is not None:
            engine.read_path(parent, "parent")
        vertices, triangles = model_geometry(node)
        center, sizes = cls._fit(vertices, triangles)
        options["center"] = center + check_option(
            "center", options.get("center", (0, 0, 0)), node, cls._is_planar
        )
        options.setdefault("name", node.get_name())
        options["parent"] = node
        arguments: dict[str, Any] = {**sizes, **options}
        collider = cls(**arguments)
        if parent is not None:
            collider.wrt_reparent_to(parent)
        return collider

    @classmethod
    def _fit(cls, vertices: Array, triangles: Array) -> tuple[Array, dict[str, Any]]:
        raise NotImplementedError


def middle_of(vertices: Array) -> Array:
    return np.asarray((vertices.min(axis=0) + vertices.max(axis=0)) / 2)
