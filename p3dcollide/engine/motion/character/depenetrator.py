"""Gets a body out of what it overlaps, and out of the way of colliders that user code moves."""

import cython

if not cython.compiled:
    from typing import Optional

    from ...aliases import Flag, Int, Vec
    from ...collision.contact import ContactPoint
    from ...collision.proxy import NO_PROXY, Proxy
    from ...math.aabb import aabb_center
    from ...math.buffers import VecArray
    from ...math.tolerances import (
        INF,
        RECOVERY_ITERATIONS,
        SINGLE_NOISE,
        SKIN_NOISE,
        SLIDE_ITERATIONS,
        UNBOUNDED,
        WEDGE_RATIO,
    )
    from ...math.vec import (
        ZERO,
        add,
        axis_vector,
        component,
        dot,
        length,
        neg,
        norm_l1,
        normalize_or,
        scaled,
        splat,
        sub,
    )
    from ..blocks.block import Block
    from ..body import FLOOR, Body, BodyEvent
    from .slide_solver import EVERYBODY, NOBODY, SlideSolver
    from .sweeper import FREELY


@cython.final
@cython.cclass
class Depenetrator:
    slide_solver: SlideSolver
    reports: list[BodyEvent]
    tick: Int
    culprit: ContactPoint

    def __init__(self, slide_solver: SlideSolver) -> None:
        self.slide_solver = slide_solver
        self.reports = []
        self.tick = 0
        self.culprit = ContactPoint()

    @cython.cfunc
    def crush(self, body: Body, contact: ContactPoint) -> None:
        """Reports once for each unbroken run of ticks."""
        if body.crushed_at < self.tick - 1 and contact.proxy is not body.crusher:
            self.reports.append(BodyEvent(body, contact, []))
        body.crushed_at = self.tick
        if contact.proxy is not body.crusher and (
            contact.proxy.is_displaced or isinstance(contact.proxy.mover, Block)
        ):
            body.crusher = contact.proxy
            body.crush_normal = contact.normal

    @cython.cfunc
    def deepest(self, body: Body) -> Optional[ContactPoint]:
        for index in range(body.contact_count):
            contact = body.contacts[index]
            if not contact.is_hidden and contact.value < -SKIN_NOISE * body.skin:
                return contact
        return None

    @cython.cfunc
    def recover(self, body: Body) -> None:
        """Leaves any overlap by the shortest way, never through something that it is clear of."""
        slide_solver = self.slide_solver
        contact = self.deepest(body)
        if contact is not None and contact.role == FLOOR and contact.proxy is body.support:
            # Leaving its own floor along the normal would make it creep down a slope.
            slide_solver.go(
                body,
                scaled(slide_solver.up, (body.rest - contact.value) / dot(contact.normal, slide_solver.up)),
            )
            contact = self.deepest(body)
        for _ in range(RECOVERY_ITERATIONS):
            if contact is None:
                return
            if not (self.find_exit(body, body.rest, ZERO, 0.0) or self.find_exit(body, 0.0, ZERO, 0.0)):
                break
            slide_solver.go(body, slide_solver.solver.vector(0))
            contact = self.deepest(body)
        if contact is None or contact.value > -body.skin:
            return
        self.culprit.copy(contact)
        # One that something is crushing stays put; darting out sideways would hide the crush.
        is_pressed = (
            contact.proxy.is_displaced
            or isinstance(contact.proxy.mover, Block)
            or body.crushed_at >= self.tick - 1
        )
        if is_pressed or not self.escape(body):
            self.crush(body, self.culprit)
        self.culprit.clear()

    @cython.cfunc
    def find_exit(self, body: Body, clearance: float, direction: Vec, demand: float) -> Flag:
        """Solves for the least move that ends its overlaps or, given a demand, goes that far one way."""
        solver = self.slide_solver.solver
        solver.begin(3)
        most = demand
        if demand > 0.0:
            solver.add_to(solver.add_row(demand), 0, direction)
        for index in range(body.contact_count):
            contact = body.contacts[index]
            if body.holds(contact):
                need = (
                    clearance - contact.value
                    if demand == 0.0 and contact.value < -SKIN_NOISE * body.skin
                    else 0.0
                )
                most = max(most, need)
                solver.add_to(solver.add_row(need), 0, contact.normal)
        return solver.solve(SINGLE_NOISE * most) and length(solver.vector(0)) <= WEDGE_RATIO * most

    @cython.cfunc
    def escape(self, body: Body) -> Flag:
        """Where each piece's own way out leads into another, tries whole directions instead."""
        directions = VecArray()
        for axis in range(2, -1, -1):
            if component(body.broad_phase.axes.depth, axis) == 0.0:
                directions.append(axis_vector(axis))
                directions.append(neg(axis_vector(axis)))
        for index in range(min(body.contact_count, 6)):
            directions.append(body.contacts[index].normal)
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
        self.slide_solver.sense(body)
        return True

    @cython.cfunc
    def way_out(self, body: Body, direction: Vec) -> Vec:
        distance = 0.0
        for index in range(body.contact_count):
            contact = body.contacts[index]
            if contact.value < -SKIN_NOISE * body.skin:
                distance = max(
                    distance,
                    contact.piece.support_distance(direction)
                    + contact.part.piece.support_distance(neg(direction)),
                )
        way = scaled(direction, distance + body.rest)
        if distance == INF or self.slide_solver.mover_query.sweep(body, way) < INF:
            return splat(UNBOUNDED)
        start = body.position
        body.relocate(way)
        self.slide_solver.sense(body)
        is_free = self.deepest(body) is None
        body.relocate(neg(way))
        body.position = start
        self.slide_solver.sense(body)
        return way if is_free else splat(UNBOUNDED)

    @cython.cfunc
    def give_way_to(self, body: Body, proxy: Proxy) -> None:
        """Lets a collider that user code has moved push the body, which began the step at `start`."""
        slide_solver = self.slide_solver
        end = body.position
        center = add(aabb_center(body.bounds()), body.broad_phase.axes.project(sub(body.start, end)))
        if proxy is body.support:
            center = add(slide_solver.foot(body), body.broad_phase.axes.project(sub(body.start, end)))
        # Seen from the collider, it is the body that moved: from here to where it is now.
        offset = add(sub(body.start, end), body.broad_phase.axes.project(proxy.displacement(center)))
        if norm_l1(offset) <= SKIN_NOISE * body.skin:
            return
        body.only = proxy
        body.forget_hits()
        travel = body.travel
        marks = body.trail.count
        body.relocate(offset)
        slide_solver.sense(body)
        slide_solver.slide(body, neg(offset), FREELY, NOBODY)
        push = sub(body.position, end)
        self.culprit.clear()
        if body.contact_count > 0:
            self.culprit.copy(body.contacts[0])
        elif body.hit_count > 0:
            self.culprit.copy(body.hits[0])
        body.relocate(neg(push))
        body.position = end
        body.travel = travel
        body.trail.count = marks
        body.only = NO_PROXY
        if self.culprit.proxy is proxy and length(push) > SKIN_NOISE * body.skin:
            if not self.force(body, normalize_or(push, ZERO), length(push)):
                self.crush(body, self.culprit)
            body.shoved = add(body.shoved, sub(body.position, end))
        self.culprit.clear()

    @cython.cfunc
    def force(self, body: Body, direction: Vec, distance: float) -> Flag:
        """Moves it a distance one way, sliding and shoving as it must. False if there is no room."""
        slide_solver = self.slide_solver
        body.is_busy = True
        slide_solver.sense(body)
        for _ in range(SLIDE_ITERATIONS):
            slide_solver.clear_the_way(body, scaled(direction, distance), EVERYBODY)
            if not self.find_exit(body, 0.0, direction, distance):
                break
            distance *= 1.0 - slide_solver.go(body, slide_solver.solver.vector(0))
            if distance <= SKIN_NOISE * body.skin:
                break
        body.is_busy = False
        return distance <= body.skin
