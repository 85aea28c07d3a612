"""Gets a body out of what it overlaps, and out of the way of colliders that user code moves."""

import cython

if not cython.compiled:
    from typing import Optional

    from ..aliases import Flag, Int, Vec
    from ..geometry.buffers import Points
    from ..geometry.tolerances import (
        INF,
        RECOVERY_ROUNDS,
        SINGLE_NOISE,
        SKIN_NOISE,
        SLIDE_ROUNDS,
        UNBOUNDED,
        WEDGE_RATIO,
    )
    from ..geometry.vec import (
        ZERO,
        add,
        axis_vector,
        box_center,
        component,
        dot,
        length,
        magnitude,
        neg,
        splat,
        sub,
        times,
        unit,
    )
    from ..spatial.item import NO_ITEM, Item
    from ..spatial.touch import Touch
    from .block import Block
    from .body import FLOOR, Body, Report
    from .slider import FREELY
    from .walker import EVERYBODY, NOBODY, Walker


@cython.final
@cython.cclass
class Squeezer:
    walker: Walker
    reports: list[Report]
    tick: Int
    culprit: Touch

    def __init__(self, walker: Walker) -> None:
        self.walker = walker
        self.reports = []
        self.tick = 0
        self.culprit = Touch()

    @cython.cfunc
    def crush(self, body: Body, touch: Touch) -> None:
        """Reports once for each unbroken run of ticks."""
        if body.crushed_at < self.tick - 1 and touch.item is not body.crusher:
            self.reports.append(Report(body, touch, []))
        body.crushed_at = self.tick
        if touch.item is not body.crusher and (
            touch.item.is_displaced or isinstance(touch.item.mover, Block)
        ):
            body.crusher = touch.item
            body.crush_normal = touch.normal

    @cython.cfunc
    def deepest(self, body: Body) -> Optional[Touch]:
        for index in range(body.touch_count):
            touch = body.touches[index]
            if not touch.is_hidden and touch.value < -SKIN_NOISE * body.skin:
                return touch
        return None

    @cython.cfunc
    def recover(self, body: Body) -> None:
        """Leaves any overlap by the shortest way, never through something that it is clear of."""
        walker = self.walker
        touch = self.deepest(body)
        if touch is not None and touch.role == FLOOR and touch.item is body.support:
            # Leaving its own floor along the normal would make it creep down a slope.
            walker.go(body, times(walker.up, (body.rest - touch.value) / dot(touch.normal, walker.up)))
            touch = self.deepest(body)
        for _ in range(RECOVERY_ROUNDS):
            if touch is None:
                return
            if not (self.find_exit(body, body.rest, ZERO, 0.0) or self.find_exit(body, 0.0, ZERO, 0.0)):
                break
            walker.go(body, walker.solver.vector(0))
            touch = self.deepest(body)
        if touch is None or touch.value > -body.skin:
            return
        self.culprit.copy(touch)
        # One that something is crushing stays put; darting out sideways would hide the crush.
        is_pressed = (
            touch.item.is_displaced or isinstance(touch.item.mover, Block) or body.crushed_at >= self.tick - 1
        )
        if is_pressed or not self.escape(body):
            self.crush(body, self.culprit)
        self.culprit.clear()

    @cython.cfunc
    def find_exit(self, body: Body, clearance: float, direction: Vec, demand: float) -> Flag:
        """Solves for the least move that ends its overlaps or, given a demand, goes that far one way."""
        solver = self.walker.solver
        solver.begin(3)
        most = demand
        if demand > 0.0:
            solver.add_to(solver.add_row(demand), 0, direction)
        for index in range(body.touch_count):
            touch = body.touches[index]
            if body.holds(touch):
                need = (
                    clearance - touch.value
                    if demand == 0.0 and touch.value < -SKIN_NOISE * body.skin
                    else 0.0
                )
                most = max(most, need)
                solver.add_to(solver.add_row(need), 0, touch.normal)
        return solver.solve(SINGLE_NOISE * most) and length(solver.vector(0)) <= WEDGE_RATIO * most

    @cython.cfunc
    def escape(self, body: Body) -> Flag:
        """Where each piece's own way out leads into another, tries whole directions instead."""
        directions = Points()
        for axis in range(2, -1, -1):
            if component(body.space.frame.depth, axis) == 0.0:
                directions.append(axis_vector(axis))
                directions.append(neg(axis_vector(axis)))
        for index in range(min(body.touch_count, 6)):
            directions.append(body.touches[index].normal)
        best = splat(UNBOUNDED)
        body.ignores_entered = True
        for index in range(directions.count):
            way = self.way_out(body, directions.at(index))
            if length(way) < length(best):
                best = way
        body.ignores_entered = False
        if best[0] == UNBOUNDED:
            return False
        body.advance(best)
        body.mark_trail()
        self.walker.sense(body)
        return True

    @cython.cfunc
    def way_out(self, body: Body, direction: Vec) -> Vec:
        distance = 0.0
        for index in range(body.touch_count):
            touch = body.touches[index]
            if touch.value < -SKIN_NOISE * body.skin:
                distance = max(
                    distance, touch.piece.height(direction) + touch.part.piece.height(neg(direction))
                )
        way = times(direction, distance + body.rest)
        if distance == INF or self.walker.feeler.sweep(body, way) < INF:
            return splat(UNBOUNDED)
        start = body.position
        body.relocate(way)
        self.walker.sense(body)
        is_free = self.deepest(body) is None
        body.relocate(neg(way))
        body.position = start
        self.walker.sense(body)
        return way if is_free else splat(UNBOUNDED)

    @cython.cfunc
    def give_way_to(self, body: Body, item: Item) -> None:
        """Lets a collider that user code has moved push the body, which began the step at `start`."""
        walker = self.walker
        end = body.position
        center = add(box_center(body.bounds()), body.space.frame.flat(sub(body.start, end)))
        if item is body.support:
            center = add(walker.foot(body), body.space.frame.flat(sub(body.start, end)))
        # Seen from the collider, it is the body that moved: from here to where it is now.
        offset = add(sub(body.start, end), body.space.frame.flat(item.displacement(center)))
        if magnitude(offset) <= SKIN_NOISE * body.skin:
            return
        body.only = item
        body.forget_hits()
        travel = body.travel
        marks = body.trail.count
        body.relocate(offset)
        walker.sense(body)
        walker.slide(body, neg(offset), FREELY, NOBODY)
        push = sub(body.position, end)
        self.culprit.clear()
        if body.touch_count > 0:
            self.culprit.copy(body.touches[0])
        elif body.hit_count > 0:
            self.culprit.copy(body.hits[0])
        body.relocate(neg(push))
        body.position = end
        body.travel = travel
        body.trail.count = marks
        body.only = NO_ITEM
        if self.culprit.item is item and length(push) > SKIN_NOISE * body.skin:
            if not self.force(body, unit(push, ZERO), length(push)):
                self.crush(body, self.culprit)
            body.shoved = add(body.shoved, sub(body.position, end))
        self.culprit.clear()

    @cython.cfunc
    def force(self, body: Body, direction: Vec, distance: float) -> Flag:
        """Moves it a distance one way, sliding and shoving as it must. False if there is no room."""
        walker = self.walker
        body.is_busy = True
        walker.sense(body)
        for _ in range(SLIDE_ROUNDS):
            walker.clear_the_way(body, times(direction, distance), EVERYBODY)
            if not self.find_exit(body, 0.0, direction, distance):
                break
            distance *= 1.0 - walker.go(body, walker.solver.vector(0))
            if distance <= SKIN_NOISE * body.skin:
                break
        body.is_busy = False
        return distance <= body.skin
