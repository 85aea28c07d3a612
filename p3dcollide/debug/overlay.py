"""The counts of a world and the times of its steps, in a corner of the window."""

import builtins
import weakref
from collections import deque
from typing import TYPE_CHECKING, Any

from .labels import MARGIN, TEXT_SIZE, add_label

if TYPE_CHECKING:
    from ..world import CollisionWorld

AVERAGED_STEPS = 30


class Overlay:
    def __init__(self, world: "CollisionWorld") -> None:
        base: Any = getattr(builtins, "base", None)
        if not hasattr(base, "a2dTopRight"):
            raise RuntimeError("overlay=True needs a ShowBase to draw on; make one first")
        self.world = world
        path = base.a2dTopRight.attach_new_node("p3dcollide-overlay")
        self.remove = weakref.finalize(self, path.remove_node)
        top = -MARGIN - TEXT_SIZE
        self.names = add_label(path, "names", -MARGIN - 9 * TEXT_SIZE, top)
        self.names.set_card_actual(-0.4, 9.4, -10.4, 1)
        self.values = add_label(path, "values", -MARGIN, top, is_right=True)
        self.values.clear_card()
        self.recent: deque[dict[str, float]] = deque(maxlen=AVERAGED_STEPS)
        self.times: dict[str, str] = {}
        self.steps = 0

    def update(self, drawing: float | None) -> None:
        """`drawing` is the seconds that the last step's drawing took, or None if there was no new step."""
        world = self.world
        colliders, bodies, phases = world._statistics()
        phases = {**phases, "Step": sum(phases.values()), "Drawing": drawing or 0.0}
        if drawing is not None:
            if world.paused:
                self.recent.clear()
            self.recent.append(phases)
            self.steps += 1
        # Figures that changed in every frame could not be read.
        if len(self.recent) <= 1 or self.steps % AVERAGED_STEPS == 0:
            self.times = {f"{name}, ms": self.mean(name) for name in phases}
        rows = {"Colliders": colliders, "Bodies": bodies, "Pairs": world.pair_count}
        texts = {"Paused" if world.paused else "Running": ""} | {name: f"{rows[name]:,}" for name in rows}
        texts |= self.times
        for label, lines in ((self.names, texts.keys()), (self.values, texts.values())):
            text = "\n".join(lines)
            if label.text != text:
                label.text = text

    def mean(self, phase: str) -> str:
        if not self.recent:
            return "-"
        return f"{1000 * sum(step[phase] for step in self.recent) / len(self.recent):.3f}"
