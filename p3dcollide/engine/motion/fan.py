"""A block's fan of rays, and the room that each one finds."""

import cython

if not cython.compiled:
    from typing import Any

    from ..aliases import Flag, Int, Vec
    from ..geometry.pose import map_vector
    from ..geometry.tolerances import ANGLE_SLACK, INF
    from ..geometry.vec import (
        ZERO,
        add,
        along,
        axis_vector,
        box_extent,
        cross,
        dot,
        is_zero,
        length,
        magnitude,
        neg,
        perpendicular,
        same,
        sub,
        times,
        unit,
        without,
    )
    from ..spatial.item import Item
    from ..spatial.measure import Gauge
    from ..spatial.space import Nearby, Space
    from ..spatial.touch import Touch
    from .block import Block


@cython.final
@cython.cclass
class Fan:
    nearby: Nearby
    gauge: Gauge
    # Where the last ray was stopped, or INF; by what; and the bodies that it passed on the way.
    stop: float
    obstacle: Touch
    passed: list[Item]

    def __init__(self, space: Space) -> None:
        self.nearby = Nearby(space)
        self.gauge = Gauge(space.frame)
        self.stop = INF
        self.obstacle = Touch()
        self.passed = []

    @cython.cfunc
    def release(self) -> None:
        self.gauge.release()
        self.obstacle.clear()
        self.passed.clear()

    @cython.cfunc
    def clearance(self, block: Block) -> float:
        """The least room over the rays. `obstacle` and `passed` are left as that ray found them."""
        self.lay_out(block)
        least = INF
        tightest: Int = -1
        for index in range(block.fan.count):
            room = self.room(block, index)
            if room < least:
                least = room
                tightest = index
        return INF if tightest < 0 else self.room(block, tightest)

    @cython.cfunc
    def lay_out(self, block: Block) -> None:
        direction = unit(block.velocity, ZERO)
        if same(direction, block.fan_direction) and not is_zero(direction):
            return
        block.fan_direction = direction
        block.fan.count = 0
        if is_zero(direction) or not block.parts:
            return
        depth = block.space.frame.depth
        across = cross(direction, depth)
        if is_zero(depth):
            # Along the block's own axes, so that a turned box has rays at its corners.
            across = perpendicular(direction)
            widest = 0.0
            for axis in range(3):
                side = without(unit(map_vector(block.parts[0].pose, axis_vector(axis)), ZERO), direction)
                if length(side) > widest + ANGLE_SLACK:
                    widest = length(side)
                    across = unit(side, across)
        other = cross(direction, across)
        front = times(direction, block.height(direction) + block.skin)
        middle = along(
            along(front, across, self.spot(block, across, 0, 1)), other, self.spot(block, other, 0, 1)
        )
        rows = block.rays if is_zero(depth) else 1
        for row in range(rows):
            for column in range(block.rays):
                start = along(front, across, self.spot(block, across, column, block.rays))
                self.add_ray(block, along(start, other, self.spot(block, other, row, rows)), middle)

    @cython.cfunc
    def spot(self, block: Block, axis: Vec, index: Int, count: Int) -> float:
        if dot(axis, block.space.frame.depth) != 0.0:
            return 0.0
        low = -block.height(neg(axis))
        high = block.height(axis)
        inset = min(2.0 * block.skin, 0.05 * (high - low))
        return low + inset + (high - low - 2.0 * inset) * (1.0 * index / (count - 1) if count > 1 else 0.5)

    @cython.cfunc
    def add_ray(self, block: Block, start: Vec, middle: Vec) -> None:
        """Drops a ray's start onto the leading side. One outside the outline is drawn in to its edge."""
        middle = block.space.frame.flat(middle)
        start = block.space.frame.flat(start)
        if self.depth_to_face(block, start) == INF:
            if self.depth_to_face(block, middle) == INF:
                return
            outside = start
            start = middle
            for _ in range(10):
                between = times(add(start, outside), 0.5)
                if self.depth_to_face(block, between) == INF:
                    outside = between
                else:
                    start = between
        face = along(start, block.fan_direction, -self.depth_to_face(block, start))
        block.fan.append(sub(face, block.space.frame.flat(block.position)))

    @cython.cfunc
    def depth_to_face(self, block: Block, start: Vec) -> float:
        self.gauge.best.value = INF
        for part in block.parts:
            self.gauge.cast_ray(part, start, neg(block.fan_direction), INF, False)
        return self.gauge.best.value

    @cython.cfunc
    def room(self, block: Block, index: Int) -> float:
        """The gaps between the bodies that one ray passes, up to the first thing that cannot be pushed."""
        direction = block.fan_direction
        # From just within the block, so that a wall flush against it is ahead of the ray.
        origin = along(
            add(block.space.frame.flat(block.position), block.fan.at(index)), direction, -block.rest
        )
        reached = block.rest
        room = 0.0
        self.stop = INF
        self.passed.clear()
        for crossing in self.crossings(block, origin, direction):
            entry: float = crossing[0]
            item: Item = crossing[2]
            is_pushed, is_blocking = self.relation(block, item)
            if not is_pushed and (not is_blocking or entry == 0.0):
                continue
            room += max(entry - reached, 0.0)
            if not is_pushed:
                self.stop = max(entry - block.rest, 0.0)
                self.obstacle.item = item
                self.obstacle.normal = neg(direction)
                self.obstacle.point = along(origin, direction, entry)
                return room
            self.passed.append(item)
            beyond = entry + 2.0 * magnitude(box_extent(item.box)) + block.skin
            self.gauge.best.value = INF
            self.gauge.cast_ray(item, along(origin, direction, beyond), neg(direction), INF, False)
            reached = max(reached, entry, beyond - self.gauge.best.value)
        return INF

    @cython.cfunc
    def crossings(self, block: Block, origin: Vec, direction: Vec) -> list[Any]:
        found: list[Any] = []
        limit = block.ray_distance + block.rest
        self.nearby.cast((origin, origin), direction)
        while self.nearby.next(limit):
            item = self.nearby.item
            if item.mover is block or item.settings.is_trigger:
                continue
            self.gauge.best.value = INF
            self.gauge.cast_ray(item, origin, direction, limit)
            if self.gauge.best.value < INF:
                found.append((self.gauge.best.value, item.serial, item))
        found.sort()
        return found

    @cython.cfunc
    def relation(self, block: Block, item: Item) -> tuple[Flag, Flag]:
        """Whether the block, or a body that the ray has passed, would push the item or be blocked by it."""
        can_move = item.mover is not None and item.mover.is_pushable
        is_pushed: Flag = False
        is_blocking: Flag = False
        for part in block.parts:
            if can_move and part.settings.is_one_way and not part.faces(block.fan_direction):
                continue
            is_pushed = is_pushed or (can_move and item.notices(part))
            is_blocking = is_blocking or part.notices(item)
        for part in self.passed:
            is_pushed = is_pushed or (can_move and item.notices(part))
            is_blocking = is_blocking or part.notices(item)
        return is_pushed, is_blocking
