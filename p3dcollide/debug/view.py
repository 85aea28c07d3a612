"""The nodes that show the debug drawing: one Geom for each colour."""

import weakref
from time import perf_counter
from typing import TYPE_CHECKING, Any

from panda3d.core import (
    AntialiasAttrib,
    Geom,
    GeomLines,
    GeomNode,
    GeomTriangles,
    GeomVertexData,
    GeomVertexFormat,
    ModelNode,
    OmniBoundingVolume,
    PStatCollector,
    TransparencyAttrib,
)

from .. import engine
from ..colliders.geoms import DEBUG_NAME
from ..colliders.stored import protected_node, set_apart
from ..engine.hints import Path
from .outlines import outline_of
from .overlay import Overlay

if TYPE_CHECKING:
    from ..world import CollisionWorld

BLUE = (0.15, 0.45, 1.0, 1.0)
# In the order of drawing.
COLOURS = {
    "touching": (1.0, 0.05, 0.05, 0.25),
    "still": BLUE,
    "moving": BLUE,
    "free rays": (0.1, 0.9, 0.2, 1.0),
    "stopped rays": (1.0, 0.1, 0.1, 1.0),
    "one-way": (0.1, 0.95, 0.95, 1.0),
    "motion": (1.0, 0.9, 0.1, 1.0),
    "chains": (1.0, 0.3, 1.0, 1.0),
}
PRIORITY = 1000  # over the lights, textures and shaders of the scene
DRAWING_COLLECTOR = PStatCollector("App:p3dcollide:Drawing")


class Batch:
    def __init__(
        self, name: str, parent: Path, colour: tuple[float, float, float, float], order: int
    ) -> None:
        self.table = GeomVertexData(name, GeomVertexFormat.get_v3(), Geom.UH_dynamic)
        primitive = (GeomTriangles if name == "touching" else GeomLines)(Geom.UH_dynamic)
        self.table.set_num_rows(3)
        self.count = 0
        geom = Geom(self.table)
        geom.add_primitive(primitive)
        geom.set_bounds(OmniBoundingVolume())
        self.node = node = GeomNode(name)
        node.add_geom(geom)
        node.into_collide_mask = 0  # type: ignore[assignment]
        path = parent.attach_new_node(node)
        path.set_color(colour, PRIORITY)
        is_clear = colour[3] < 1
        path.set_transparency(TransparencyAttrib.M_alpha if is_clear else TransparencyAttrib.M_none, PRIORITY)
        path.set_bin("fixed", PRIORITY + order, PRIORITY)
        # Adding the primitive may have copied it.
        self.primitive = node.modify_geom(0).modify_primitive(0)

    def is_intact(self) -> bool:
        node = self.node
        return (
            node.get_num_parents() == node.get_num_geoms() == 1
            and node.get_geom(0).get_vertex_data().this == self.table.this  # type: ignore[attr-defined]
            and node.get_geom(0).get_primitive(0).this == self.primitive.this  # type: ignore[attr-defined]
        )

    def fill(self, coordinates: Any) -> None:
        """Edits what is held, since going through the node would make the world walk the scene again."""
        count = len(coordinates) // 3
        # The table is never emptied: the software renderer crashes on one with no rows.
        if count > 0:
            self.table.modify_array_handle(0).copy_data_from(coordinates)
        if count != self.count:
            self.primitive.set_nonindexed_vertices(0, count)
        self.count = count


def attach_canvas(root: Path) -> Path:
    """A node for batches, which colliders ignore and the scene's render state does not reach."""
    node = protected_node(DEBUG_NAME)
    node.set_preserve_transform(ModelNode.PT_no_touch)
    node.final = True
    set_apart(node)
    path = root.attach_new_node(node)
    path.set_light_off(PRIORITY)
    path.set_texture_off(PRIORITY)
    path.set_material_off(PRIORITY)
    path.set_shader_off(PRIORITY)
    path.set_fog_off(PRIORITY)
    path.set_color_scale_off(PRIORITY)
    path.set_antialias(AntialiasAttrib.M_none, PRIORITY)
    path.set_depth_test(False, PRIORITY)
    path.set_depth_write(False, PRIORITY)
    path.set_two_sided(True, PRIORITY)
    path.set_render_mode_thickness(1.5, PRIORITY)
    return path


class DebugView:
    def __init__(self, world: "CollisionWorld", mask: Any, has_overlay: bool) -> None:
        self.overlay = Overlay(world) if has_overlay else None
        self.world = world
        self.mask = mask
        self.build()

    def build(self) -> None:
        self.painter = engine.DebugDraw(self.world, outline_of, self.mask)
        self.path = path = attach_canvas(self.world.root)
        # The drawing also goes when its world is dropped.
        self.erase = weakref.finalize(self, path.remove_node)
        self.batches = {name: Batch(name, path, COLOURS[name], order) for order, name in enumerate(COLOURS)}

    def remove(self) -> None:
        self.erase()
        if self.overlay is not None:
            self.overlay.remove()

    def update(self, *, has_stepped: bool) -> None:
        began = perf_counter()
        DRAWING_COLLECTOR.start()
        try:
            self.draw()
        finally:
            DRAWING_COLLECTOR.stop()
        if self.overlay is not None:
            self.overlay.update(perf_counter() - began if has_stepped else None)

    def draw(self) -> None:
        # Clearing or flattening the root takes the drawing with it.
        if not (self.path.has_parent() and all(batch.is_intact() for batch in self.batches.values())):
            self.erase()
            self.build()
        for name, coordinates in self.painter.paint().items():
            self.batches[name].fill(coordinates)
