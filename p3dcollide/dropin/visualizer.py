"""The node that show_collisions draws in."""

from panda3d.core import BitMask32, GeomNode, LineSegs

from .. import engine
from ..engine.hints import Path
from .entry import CollisionEntry
from .spelling import Spelled, accessors

SURFACE, INTERIOR, NORMAL = (1, 1, 0, 1), (1, 1, 1, 1), (1, 0, 0, 1)
POINT_PIXELS = 8


class CollisionVisualizer(GeomNode, Spelled):  # type: ignore[misc, unused-ignore]
    """Shows the surface point, interior point and normal of each entry, over the scene."""

    def __init__(self, root: Path) -> None:
        super().__init__("show_collisions")
        self._point_scale = self._normal_scale = 1.0
        self._path = root.attach_new_node(self)
        self._path.set_light_off(1)
        self._path.set_texture_off(1)
        self._path.set_depth_test(False)
        self._path.set_bin("fixed", 100)
        self.set_into_collide_mask(BitMask32.all_off())

    get_point_scale, set_point_scale, point_scale = accessors(
        "_point_scale", engine.read_number, "the scale of the points"
    )
    get_normal_scale, set_normal_scale, normal_scale = accessors(
        "_normal_scale", engine.read_number, "the length of the normals"
    )

    def clear(self) -> None:
        """Erases the drawing."""
        self.remove_all_geoms()

    def draw(self, entries: list[CollisionEntry]) -> None:
        """Replaces the drawing with one of these entries."""
        self.clear()
        points, lines = LineSegs(), LineSegs()
        points.set_thickness(POINT_PIXELS * self._point_scale)
        lines.set_color(NORMAL)
        for entry in entries:
            point = entry.get_surface_point(self._path)
            if entry.has_interior_point():
                points.set_color(INTERIOR)
                points.move_to(entry.get_interior_point(self._path))
            points.set_color(SURFACE)
            points.move_to(point)
            lines.move_to(point)
            lines.draw_to(point + entry.get_surface_normal(self._path) * self._normal_scale)
        lines.create(self)
        points.create(self)

    def remove(self) -> None:
        """Takes the node out of the scene graph."""
        self._path.remove_node()
