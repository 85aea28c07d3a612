"""The debug drawing of a world: one Geom for each colour."""

import weakref
from time import perf_counter
from typing import TYPE_CHECKING, Any

from panda3d.core import PStatCollector

from .. import engine
from .canvas import Batch, Canvas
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
DRAWING_COLLECTOR = PStatCollector("App:p3dcollide:Drawing")


class DebugView:
    """Keeps a canvas, and perhaps the overlay, up to date with a world."""

    def __init__(self, world: "CollisionWorld", mask: Any, has_overlay: bool) -> None:
        self.overlay = Overlay(world) if has_overlay else None
        self.painter = engine.DebugDraw(world, outline_of, mask)
        self.canvas = canvas = Canvas(world.root)
        # The drawing also goes when its world is dropped.
        self.erase = weakref.finalize(self, canvas.remove)
        self.batches = {name: Batch(name, canvas, colour) for name, colour in COLOURS.items()}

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
        self.canvas.follow()
        for name, coordinates in self.painter.paint().items():
            self.batches[name].fill(coordinates)
