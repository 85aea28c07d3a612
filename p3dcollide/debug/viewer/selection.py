"""The collider that was clicked, with its highlight."""

from typing import Any

import numpy as np
from panda3d.core import LPoint2f, TransformState

from ... import engine
from ...colliders import Collider
from ..canvas import Batch, Canvas
from ..outlines import outline_of
from .camera import Camera
from .layers import describe

ORANGE = (1.0, 0.55, 0.0, 1.0)
CLICK_SLACK = 0.015  # places on the screen this close are the same


class Selection:
    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self.world = camera.level.world
        self.painter = engine.DebugDraw(self.world, outline_of)
        self.batch = Batch("selected", Canvas(self.world.root, sort=2), ORANGE)
        self.collider: Collider | None = None
        self.passed: list[Collider] = []  # by earlier clicks on the same spot
        self.spot = LPoint2f()
        self.drawn_at: TransformState | None = None

    def click(self, spot: LPoint2f, mask: Any) -> None:
        """Another click on the same spot takes the next collider there."""
        is_again = self.collider is not None and (spot - self.spot).length() < CLICK_SLACK
        passed = [*self.passed, self.collider] if is_again and self.collider is not None else []
        self.clear()
        self.spot, self.passed = spot, passed
        camera = self.camera
        options: dict[str, Any] = {"mask": mask, "ignore": passed, "triggers": True}
        if camera.is_flat:
            # A chain has no inside to click on.
            point = camera.focus + camera.offset_of(spot)
            hit = self.world.nearest(point, CLICK_SLACK * camera.reach, **options)
        else:
            hit = self.world.pick(camera.path, spot, **options)
        self.collider = hit.collider if hit else None

    def clear(self) -> None:
        self.collider = self.drawn_at = None
        self.batch.fill(np.zeros(0, np.float32))

    def update(self) -> None:
        if self.collider is not None and (place := self.collider.get_net_transform()) != self.drawn_at:
            self.drawn_at = place
            self.batch.fill(self.painter.trace(self.collider))

    def lines(self) -> list[str]:
        collider = self.collider
        if collider is None:
            return []
        traits = {"trigger": collider.trigger, "one-way": collider.one_way, "continuous": collider.continuous}
        return [
            f"Name: {collider.name}",
            ", ".join([f"Shape: {type(collider).__name__}", *(name for name in traits if traits[name])]),
            f"Layer: {describe(collider.layer)}",
            f"Mask: {describe(collider.mask)}",
        ]
