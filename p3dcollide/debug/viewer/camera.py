"""The viewer's camera. Places on the screen run from -1 to 1 each way."""

from itertools import product
from math import atan, degrees, radians, tan

from direct.showbase.ShowBase import ShowBase
from panda3d.core import LPoint2f, LPoint3f, LVector2f, LVector3f, OrthographicLens, PerspectiveLens

from .level import Level

FIELD_OF_VIEW = 40  # degrees, from bottom to top
SLOPE = tan(radians(FIELD_OF_VIEW / 2))
ROOM = 1.1  # around a framed level


class Camera:
    """Looks at `focus`, where the view reaches `reach` above and below it."""

    def __init__(self, base: ShowBase, level: Level) -> None:
        assert base.cam is not None
        self.base = base
        self.level = level
        self.path = base.cam
        self.is_flat = level.world.plane is not None
        self.lens = OrthographicLens() if self.is_flat else PerspectiveLens()
        self.path.node().set_lens(self.lens)
        self.frame()

    def frame(self) -> None:
        """Shows the whole level."""
        level = self.level
        self.path.set_hpr({None: (30, -35, 0), "xz": (0, 0, 0), "xy": (0, -90, 0)}[level.world.plane])
        self.focus = LPoint3f(level.center)
        turn, aspect = self.path.get_quat(), self.base.get_aspect_ratio()
        reaches = []
        for corner in product(*((-side / 2, side / 2) for side in level.size)):
            offset = LVector3f(*corner)
            across = max(abs(offset.dot(turn.get_right())) / aspect, abs(offset.dot(turn.get_up())))
            nearness = 0 if self.is_flat else -offset.dot(turn.get_forward()) * SLOPE
            reaches.append(ROOM * across + nearness)
        self.reach = max(reaches) or level.radius
        self.update()

    def update(self) -> None:
        aspect = self.base.get_aspect_ratio()
        depth = 2 * self.level.radius + (self.focus - self.level.center).length()
        distance = depth if self.is_flat else self.reach / SLOPE
        if self.is_flat:
            self.lens.set_film_size(2 * self.reach * aspect, 2 * self.reach)
        else:
            self.lens.set_fov(2 * degrees(atan(SLOPE * aspect)), FIELD_OF_VIEW)
        self.lens.set_near_far(distance / 50, distance + depth)
        self.path.set_pos(self.focus - self.path.get_quat().get_forward() * distance)

    def offset_of(self, spot: LVector2f | LPoint2f) -> LVector3f:
        """From the focus to what is at a place on the screen, at the same depth."""
        turn = self.path.get_quat()
        return (
            turn.get_right() * spot.x * self.base.get_aspect_ratio() + turn.get_up() * spot.y
        ) * self.reach

    def pan(self, drag: LVector2f) -> None:
        self.focus -= self.offset_of(drag)

    def orbit(self, drag: LVector2f) -> None:
        """A 2D level pans instead."""
        if self.is_flat:
            self.pan(drag)
        else:
            self.path.set_h(self.path.get_h() - 180 * drag.x)
            self.path.set_p(min(max(self.path.get_p() + 90 * drag.y, -89), 89))

    def zoom(self, factor: float, spot: LPoint2f | None) -> None:
        """What is at `spot` stays there."""
        reach = min(max(self.reach * factor, self.level.radius / 5000), self.level.radius * 20)
        if spot is not None:
            self.focus += self.offset_of(spot) * (1 - reach / self.reach)
        self.reach = reach

    def heading(self, right: float, ahead: float) -> LVector3f:
        """The level direction, of unit length or zero, that is this far right and ahead on the screen."""
        across = self.path.get_quat().get_right()
        onward = LVector3f(0) if self.level.world.plane == "xz" else LVector3f.up().cross(across)
        return (across * right + onward * ahead).normalized()
