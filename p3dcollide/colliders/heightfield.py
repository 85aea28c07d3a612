"""Terrain from a grid of heights."""

import os
from math import prod
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike
from panda3d.core import (
    Filename,
    GeoMipTerrain,
    LMatrix4f,
    LVector3f,
    PfmFile,
    PNMImage,
    PNMImageHeader,
    VirtualFileSystem,
    get_model_path,
)

from .. import engine
from ..engine.hints import Vector
from .base import Collider, Size
from .geoms import model_geometry
from .options import Options
from .planar import cell_size, check_cell
from .stored import Array

MOST_HEIGHTS = 8193 * 8193

_SWAP_Y_AND_Z = LMatrix4f(1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1)


def _check_count(count: int, name: str) -> None:
    if count > MOST_HEIGHTS:
        raise ValueError(f"{name} has {count:,} heights; the limit is {MOST_HEIGHTS:,}")


class HeightfieldCollider(Collider):
    """A two-sided surface through a grid of heights, with two triangles to a cell.

    `heights[i, j]` lies at `i * spacing` along X and `j * spacing` along the other level axis. NaN is a
    hole: the triangles that use it are left out.
    """

    _kind = "heightfield"
    spacing = Size[float | tuple[float, float], float | Vector](
        "One number, or one for each axis.", cell_size
    )

    def __init__(self, heights: ArrayLike, spacing: float | Vector = 1, **options: Unpack[Options]) -> None:
        super().__init__({"heights": heights, "spacing": spacing}, options)

    @property
    def heights(self) -> Array:
        """The heights, read-only; assign a new array to change them."""
        heights: Array = self._record.size("heights")
        return heights

    @heights.setter
    def heights(self, heights: ArrayLike) -> None:
        self._record.resize({"heights": heights})

    @classmethod
    def from_image(
        cls,
        image: str | os.PathLike[str] | PNMImage,
        spacing: float | Vector = 1,
        height: float = 1,
        **options: Unpack[Options],
    ) -> Self:
        """Reads an 8- or 16-bit image. Black is 0, white is `height`, and the bottom left is the origin."""
        height = engine.read_number(height, "height")
        pixels = image if isinstance(image, PNMImage) else _read_image(image)
        if pixels.get_x_size() < 2 or pixels.get_y_size() < 2:
            raise ValueError(
                f"image must be at least 2 by 2 pixels, but is {pixels.get_x_size()} by {pixels.get_y_size()}"
            )
        table: Any = PfmFile()
        table.load(pixels)
        shape = pixels.get_y_size(), pixels.get_x_size(), table.get_num_channels()
        # Panda3D pads the table's end, and leaks a little for each memoryview of it.
        channels = np.frombuffer(table, np.float32, prod(shape)).astype(float).reshape(shape)
        # Back to whole numbers, so that float32 costs a 16-bit image nothing.
        levels = np.rint(channels[..., : 1 if pixels.is_grayscale() else 3] * pixels.get_maxval()).mean(
            axis=2
        )
        return cls(levels[::-1].T * (height / pixels.get_maxval()), spacing, **options)

    @classmethod
    def from_terrain(cls, terrain: GeoMipTerrain, **options: Unpack[Options]) -> Self:
        """Matches the triangles that a terrain draws at its finest level, where its root is now.

        Unless `parent` is given it attaches beside that root, since `generate` and `update` clear the root.
        """
        if not isinstance(terrain, GeoMipTerrain):
            raise TypeError(f"terrain must be a GeoMipTerrain, not {type(terrain).__name__}")
        if not terrain.heightfield().is_valid():
            raise ValueError("terrain has no heightfield")
        root = terrain.get_root()
        if options.get("parent") is None and root.has_parent():
            options["parent"] = root.get_parent()
        collider = cls.__new__(cls)
        Collider.__init__(collider, _terrain_sizes(terrain), options)
        # A GeoMipTerrain rises along Z in every coordinate system.
        axes = _SWAP_Y_AND_Z if LVector3f.up().y else LMatrix4f.ident_mat()
        collider.set_mat(axes * root.get_mat(collider.get_parent()))
        return collider

    @staticmethod
    def _check(heights: Any, spacing: Any, diagonals: Any = None) -> dict[str, Any]:
        _check_count(engine.count_numbers(heights), "heights")
        if isinstance(heights, np.ma.MaskedArray):
            heights = np.ma.filled(heights.astype(float), np.nan)
        grid = engine.read_array(heights, "heights", True)
        if grid.ndim != 2 or min(grid.shape) < 2:
            raise ValueError(f"heights must be a 2D array of at least 2 by 2, not of the shape {grid.shape}")
        _check_count(grid.size, "heights")
        sizes = {"heights": grid, "spacing": check_cell(spacing, "spacing")}
        # A terrain's own diagonals hold for as long as the grid keeps its shape.
        if diagonals is not None and np.shape(diagonals) == (grid.shape[0] - 1, grid.shape[1] - 1):
            sizes["diagonals"] = (np.asarray(diagonals) != 0).astype("<i4")
        return sizes

    @staticmethod
    def _build(heights: Array, spacing: Any, diagonals: Any = 0) -> engine.Shape:
        return engine.Heightfield(heights, spacing, diagonals)


def _read_image(path: Any) -> PNMImage:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"image must be a file name or a PNMImage, not {type(path).__name__}")
    name = Filename(path) if isinstance(path, Filename) else Filename.from_os_specific(os.fspath(path))
    files = VirtualFileSystem.get_global_ptr()
    if not files.exists(name) and not files.resolve_filename(name, get_model_path().value):
        raise FileNotFoundError(
            f"image {os.fspath(path)!r} is not in the current folder or on the model path"
        )
    header, pixels = PNMImageHeader(), PNMImage()
    if header.read_header(name):
        _check_count(header.get_x_size() * header.get_y_size(), f"image {os.fspath(path)!r}")
        if pixels.read(name):
            return pixels
    raise ValueError(f"image {os.fspath(path)!r} is damaged, or not of a type that Panda3D reads")


def _terrain_sizes(terrain: GeoMipTerrain) -> dict[str, Any]:
    """Has Panda3D draw the terrain in full, and reads the heights and each cell's diagonal off that."""
    image = terrain.heightfield()
    _check_count(image.get_x_size() * image.get_y_size(), "terrain")
    full = GeoMipTerrain("full")
    full.set_heightfield(image)
    full.set_block_size(terrain.get_block_size())
    full.set_min_level(terrain.get_min_level())
    full.set_far(1e30)
    full.set_near(1e29)
    full.set_bruteforce(terrain.get_bruteforce())
    full.generate()
    vertices, triangles = model_geometry(full.get_root())
    spacing = vertices[vertices[:, 0] > 0.5, 0].min().round()
    places = np.rint(vertices[:, :2] / spacing).astype(np.int32)
    heights = np.zeros(places.max(axis=0) + 1)
    heights[places[:, 0], places[:, 1]] = vertices[:, 2]
    corners = places[triangles]
    cells = corners.min(axis=1)
    # Two corners of a triangle lie on the diagonal. Their offsets in the cell sum to 1 if it is flipped.
    diagonals = np.zeros(places.max(axis=0), np.int32)
    diagonals[cells[:, 0], cells[:, 1]] = ((corners - cells[:, None]).sum(axis=2) == 1).sum(axis=1) == 2
    return {"heights": heights, "spacing": spacing, "diagonals": diagonals}
