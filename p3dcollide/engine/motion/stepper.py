"""One step of motion: what user code moved, then the blocks, then each body by its own velocity."""

import cython

if not cython.compiled:
    from typing import Optional

    from ..aliases import Box, Flag, Int, Vec
    from ..geometry.tolerances import ANGLE_SLACK, SHORTEST_STEP, SINGLE_NOISE
    from ..geometry.vec import (
        ZERO,
        add,
        along,
        dot,
        grown,
        in_range,
        is_zero,
        length,
        merged,
        neg,
        same,
        sub,
        times,
        unit,
        without,
    )
    from ..spatial.item import NO_ITEM, Item
    from ..spatial.mover import Passage
    from ..spatial.space import Nearby, Space
    from ..spatial.touch import Touch
    from .block import Block
    from .body import CEILING, LEDGE, Body, body_of
    from .pushing import Pusher
    from .squeeze import Squeezer
    from .walker import CRATES, Walker


@cython.final
@cython.cclass
class Stepper:
    space: Space
    up: Vec
    gravity: float
    walker: Walker
    squeezer: Squeezer
    pusher: Pusher
    nearby: Nearby
    bodies: list[Body]  # characters and crates
    blocks: list[Block]
    displaced: list[Item]
    order: list[Body]
    ordering: Int

    def __init__(self, space: Space, gravity: float) -> None:
        self.space = space
        self.up = space.frame.up
        self.gravity = gravity
        self.walker = Walker(space)
        self.squeezer = Squeezer(self.walker)
        self.pusher = Pusher(self.walker, self.squeezer)
        self.nearby = Nearby(space)
        self.bodies = []
        self.blocks = []
        self.displaced = []
        self.order = []
        self.ordering = 0

    @cython.cfunc
    def step(self, dt: float, ticks: Int, span: float) -> None:
        """Advances `ticks` times by `dt`. User code made its moves over `span` seconds."""
        dt = dt if dt >= SHORTEST_STEP else 0.0
        self.walker.span = span if span >= SHORTEST_STEP else 0.0
        for body in self.bodies:
            self.prepare(body)
        for tick in range(ticks):
            self.squeezer.tick += 1
            self.put_in_order()
            if tick == 0:
                self.follow_user_moves()
            if dt > 0.0:
                self.pusher.run(self.blocks, dt)
            for body in self.order:
                self.take_turn(body, dt)
            for body in self.order:
                self.walker.follow(body)

    @cython.cfunc
    def finish(self) -> None:
        """Forgets how things got where they are, once pairs have been found."""
        for body in self.bodies:
            self.finish_body(body)
        for block in self.blocks:
            self.finish_body(block)
        for item in self.displaced:
            item.is_displaced = False
        self.displaced.clear()
        self.order.clear()
        self.walker.feeler.release()
        self.walker.search.release()

    @cython.cfunc
    def finish_body(self, body: Body) -> None:
        body.forget_trail()
        body.ancestor_shift = body.early_carry = ZERO
        body.has_jumped = body.is_new = False

    @cython.cfunc
    def prepare(self, body: Body) -> None:
        floor = body_of(body.support)
        if body.support.leaf < 0 or (
            floor is not None and floor.has_jumped and not body.has_jumped and not body.is_new
        ):
            body.support = NO_ITEM
        if body.is_new and body.support is NO_ITEM:
            body.is_settled = False  # its floor may have been made after it
        # The move is made again below, this time against what is in the way.
        body.relocate(neg(body.ancestor_shift))

    @cython.cfunc
    def settle(self, body: Body) -> None:
        """Finds the floor of a body that has just been put somewhere, without moving it."""
        self.walker.sense(body)
        floor = self.walker.best_floor(body)
        if floor is not None and floor.value > -body.skin and dot(body.velocity, self.up) <= 0.0:
            self.walker.stand_on(body, floor)
        body.is_settled = True

    @cython.cfunc
    def put_in_order(self) -> None:
        """Each body comes after the one that it stands on."""
        self.ordering += 1
        self.order.clear()
        for body in self.bodies:
            first = len(self.order)
            below: Optional[Body] = body
            while below is not None and below.turn != self.ordering:
                below.turn = self.ordering
                below.start = below.position
                self.order.insert(first, below)
                below = below.floor_body()

    @cython.cfunc
    def follow_user_moves(self) -> None:
        walker = self.walker
        for body in self.order:
            body.shoved = ZERO
            body.start = sub(body.start, body.early_carry)
            body.carry = body.ancestor_shift
            below = body.floor_body()
            if body.support.is_displaced:
                body.carry = self.carry_left(body)
            elif below is not None:
                body.anchor = add(body.anchor, below.carry)
                body.carry = below.carry
        if self.displaced and self.bodies:
            self.find_pushers()
        for body in self.order:
            if not is_zero(body.carry):
                walker.apply_carry(body)
        # Each pusher is where it ends up, which may be past a body, so it blocks only once it has pushed.
        for body in self.order:
            body.carried = ZERO
            body.ignored.extend(body.pushers)
        for body in self.order:
            for item in body.pushers:
                self.squeezer.give_way_to(body, item)
                body.ignored.remove(item)
            body.pushers.clear()
        for body in self.order:
            if not body.is_settled:
                self.settle(body)

    @cython.cfunc
    def carry_left(self, body: Body) -> Vec:
        foot = sub(self.walker.foot(body), body.early_carry)
        return sub(self.space.frame.flat(body.support.displacement(foot)), body.early_carry)

    @cython.cfunc
    def catch_up(self, body: Body) -> None:
        """Before acting between steps, a body must be where its floor has taken it."""
        if not body.is_settled:
            self.settle(body)
        elif body.support.is_displaced and is_zero(body.ancestor_shift):
            body.carry = self.carry_left(body)
            body.early_carry = add(body.early_carry, body.carry)
            self.walker.apply_carry(body)
            body.carried = ZERO
        self.walker.sense(body)

    @cython.cfunc
    def find_pushers(self) -> None:
        nearby = self.nearby
        for item in self.displaced:
            if item.is_displaced and not item.is_new and not item.settings.is_trigger:
                nearby.near(merged(item.box, flattened_box(item.former_box(), self.space.frame.depth)))
                while nearby.next(self.space.widest_skin):
                    body = body_of(nearby.item)
                    if body is not None:
                        self.note_pusher(body, item)
        for body in self.order:
            if not is_zero(body.carry):
                nearby.cast(grown(body.bounds(), body.skin), body.carry)
                while body.parts and nearby.next(1.0):
                    if nearby.item.is_displaced and not nearby.item.settings.is_trigger:
                        self.note_pusher(body, nearby.item)

    @cython.cfunc
    def note_pusher(self, body: Body, item: Item) -> None:
        if body.is_pushable and body.is_settled and body.parts and item not in body.pushers:
            body.pushers.append(item)

    @cython.cfunc
    def take_turn(self, body: Body, dt: float) -> None:
        walker = self.walker
        up = self.up
        is_fresh = body.is_fresh(self.space)
        if is_fresh and body.is_idle and is_zero(body.velocity) and same(body.position, body.start):
            return
        walker.follow(body)
        body.forget_hits()
        if not is_fresh:
            walker.sense(body)
        self.squeezer.recover(body)
        # One that leaves its floor now has been carried by it already.
        carried = body.carried_velocity if is_zero(body.early_carry) else ZERO
        if body.support is not NO_ITEM:
            body.floor_velocity = walker.surface_velocity(body.support, walker.foot(body))
            if walker.span > 0.0:
                body.floor_velocity = along(body.floor_velocity, body.ancestor_shift, -1.0 / walker.span)
            if dot(body.velocity, up) <= 0.0 and body.snap > 0.0 and walker.best_floor(body) is None:
                walker.snap(body, body.snap)
        self.update_footing(body)
        motion = times(add(body.velocity, carried if body.support is NO_ITEM else ZERO), dt)
        if body.support is NO_ITEM or self.gravity * body.gravity_scale < 0.0:
            fall = self.gravity * body.gravity_scale * dt
            motion = in_range(along(motion, up, -0.5 * fall * dt))
            body.velocity = in_range(along(body.velocity, up, -fall))
        # What has shoved it along its way has done that much of its moving.
        way = unit(body.shoved, ZERO)
        motion = along(motion, way, -max(min(dot(motion, way), length(body.shoved)), 0.0))
        if not is_zero(motion):
            walker.walk(body, motion, CRATES)
            self.update_footing(body)
        self.meet_walls(body)
        if body.support is not NO_ITEM:
            body.dropping.clear()
        body.shoved = body.early_carry = ZERO
        if dt > 0.0:
            body.last_velocity = times(sub(body.position, body.start), 1.0 / dt)
        body.is_idle = (
            dt > 0.0
            and is_zero(motion)
            and same(body.position, body.start)
            and body.crushed_at < self.squeezer.tick
        )

    @cython.cfunc
    def move(self, body: Body, displacement: Vec) -> None:
        """Slides a body at once, with no gravity."""
        body.forget_hits()
        self.catch_up(body)
        self.squeezer.recover(body)
        self.walker.walk(body, displacement, CRATES)
        self.update_footing(body, dot(displacement, self.up) < 0.0 and dot(body.velocity, self.up) <= 0.0)
        self.meet_walls(body)
        body.wake()

    @cython.cfunc
    def update_footing(self, body: Body, comes_down: Flag = False) -> None:
        walker = self.walker
        up = self.up
        floor = walker.best_floor(body)
        rise = dot(add(body.velocity, body.carried_velocity), up)
        if floor is None and rise <= 0.0:
            floor = self.wedge(body)
        if floor is not None and body.support is NO_ITEM:
            # A rising lift catches a body that rises more slowly.
            rise -= dot(walker.surface_velocity(floor.item, floor.point), up)
        if floor is not None and (rise <= 0.0 or comes_down):
            walker.stand_on(body, floor)
            body.velocity = without(body.velocity, up)
            body.carried_velocity = ZERO
        elif body.support is not NO_ITEM:
            self.leave_floor(body)

    @cython.cfunc
    def leave_floor(self, body: Body) -> None:
        body.support = NO_ITEM
        body.carried_velocity = body.floor_velocity
        body.floor_velocity = ZERO

    @cython.cfunc
    def wedge(self, body: Body) -> Optional[Touch]:
        """Steep slopes that hold a body up between them are its floor, or it could never jump out."""
        if body.touch_count < 2 or is_zero(self.up):
            return None
        if length(self.walker.nearest_motion(body, neg(self.up), True, False, 1.0)) > ANGLE_SLACK:
            return None
        for index in range(body.touch_count):
            touch = body.touches[index]
            if body.holds(touch) and dot(touch.normal, self.up) > ANGLE_SLACK:
                touch.surface = self.up
                return touch
        return None

    @cython.cfunc
    def meet_walls(self, body: Body) -> None:
        up = self.up
        body.is_on_wall = body.is_on_ceiling = False
        is_sliding: Flag = False
        for index in range(body.touch_count):
            touch = body.touches[index]
            if touch.is_hidden:
                continue
            body.note_hit(touch)
            if touch.role >= LEDGE:
                continue
            own = self.walker.surface_velocity(touch.item, touch.point)
            if touch.role == CEILING:
                body.is_on_ceiling = True
                excess = dot(sub(add(body.velocity, body.carried_velocity), own), up)
                is_lifted = touch.item.mover is not None and touch.item.mover.support.mover is body
                if (
                    excess > 0.0
                    and body.holds(touch)
                    and not (is_lifted and dot(sub(body.position, body.start), up) > 0.0)
                ):
                    body.velocity = along(body.velocity, up, -excess)
                continue
            body.is_on_wall = True
            across = unit(without(touch.normal, up), ZERO)
            if dot(sub(body.carried_velocity, own), across) < -SINGLE_NOISE * length(body.carried_velocity):
                body.velocity = along(body.velocity, up, dot(body.carried_velocity, up))
                body.carried_velocity = without(own, up) if body.support is NO_ITEM else ZERO
            if body.is_crate and body.holds(touch):
                body.velocity = along(body.velocity, across, -min(dot(body.velocity, across), 0.0))
            is_sliding = is_sliding or (dot(touch.normal, up) > ANGLE_SLACK and is_zero(own))
        if is_sliding and body.support is NO_ITEM and dot(body.velocity, up) < 0.0:
            # A steep slope turns some of the fall sideways, and that goes on past the end of it.
            fall = along(body.carried_velocity, up, dot(body.velocity, up))
            change = sub(self.walker.nearest_motion(body, fall, True, False, 1.0), fall)
            body.velocity = along(body.velocity, up, dot(change, up))
            body.carried_velocity = add(body.carried_velocity, without(change, up))

    @cython.cfunc
    def drop_through(self, body: Body) -> Flag:
        self.catch_up(body)
        for index in range(body.touch_count):
            touch = body.touches[index]
            if touch.is_one_way and dot(touch.normal, self.up) > 0.0:
                body.dropping.append(Passage(touch.item, touch.piece.height(touch.item.one_way_direction)))
        if not body.dropping:
            return False
        self.walker.sense(body)
        self.update_footing(body)
        body.wake()
        if body.support is not NO_ITEM:
            body.dropping.clear()
        return body.support is NO_ITEM


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def flattened_box(box: Box, depth: Vec) -> Box:
    return without(box[0], depth), without(box[1], depth)
