"""Slides a body along what it touches: over slopes, up steps, and shoving what gives way."""

import cython

if not cython.compiled:
    from math import sqrt
    from typing import Optional

    from ...aliases import Int, Vec
    from ...collision.broad_phase import BroadPhase
    from ...collision.proxy import NO_PROXY
    from ...math.tolerances import PUSH_DEPTH, PUSH_REPEATS, SINGLE_NOISE, SLIDE_ITERATIONS
    from ...math.vec import ZERO, add, dot, is_zero, length, neg, normalize_or, reject, scaled, sub, vec_equal
    from ..body import WALL, Body, body_of
    from .sweeper import FREELY, LEVEL, ON_FOOT, BodySweeper


# Whom a slide pushes out of the way.
NOBODY = cython.declare(Int, 0)
CRATES = cython.declare(Int, 1)
EVERYBODY = cython.declare(Int, 2)

# Bounds the work of one very long move up a staircase.
MOST_STEPS = cython.declare(Int, 1000)


@cython.cclass
class SlideSolver(BodySweeper):
    depth: Int  # of pushes within pushes
    first_shoves: Int  # counts those that are within no other

    def __init__(self, broad_phase: BroadPhase) -> None:
        BodySweeper.__init__(self, broad_phase)
        self.depth = self.first_shoves = 0

    @cython.final
    @cython.cfunc
    def slide(self, body: Body, motion: Vec, gait: Int, shoves: Int) -> None:
        left = 1.0
        rounds: Int = 0
        steps: Int = 0
        least = SINGLE_NOISE * length(motion)
        while rounds < SLIDE_ITERATIONS and left > SINGLE_NOISE:
            rounds += 1
            wish = scaled(motion, left)
            if shoves != NOBODY:
                self.clear_the_way(body, wish, shoves)
            move = self.allowed(body, wish, gait)
            if not self.is_trying and self.finds_opening(body, wish, move, gait):
                move = self.allowed(body, wish, gait)
            self.note_obstacles(body, wish)
            if gait == ON_FOOT and body.step_height > 0.0 and steps < MOST_STEPS:
                fraction = self.step_up(body, wish, move)
                if fraction > 0.0:
                    left *= 1.0 - fraction
                    steps += 1
                    rounds = 0
                    continue
            if length(move) <= least:
                return
            left *= 1.0 - self.go(body, move)

    @cython.final
    @cython.cfunc
    def step_up(self, body: Body, wish: Vec, plain: Vec) -> float:
        """Tries up, forward and down where the plain move falls short. Gives the fraction made."""
        ahead = self.broad_phase.axes.horizontal(wish)
        distance = length(ahead)
        if (
            body.support is NO_PROXY
            or dot(wish, self.up) > 0.0
            or dot(plain, ahead) >= 0.999 * distance * distance
        ):
            return 0.0
        floor = self.best_floor(body)
        if floor is None:
            return 0.0
        self.stand_on(body, floor)
        # A long stride could land two steps up, and would be refused.
        stride = min(distance, 0.5 * body.step_height)
        while True:
            fraction = stride / distance
            outcome = self.try_step(body, scaled(ahead, fraction), fraction * fraction * dot(plain, ahead))
            if outcome >= 0 or stride <= 2.0 * body.skin:
                return fraction if outcome > 0 else 0.0
            stride = 2.0 * body.skin

    @cython.final
    @cython.cfunc
    def try_step(self, body: Body, ahead: Vec, to_beat: float) -> Int:
        """1 if the step is made. Otherwise it is taken back: 0 if it gained nothing, -1 if too high."""
        start = body.position
        to_beat += 0.001 * dot(ahead, ahead)
        self.begin_trial(body)
        self.go(body, scaled(self.up, body.step_height + body.skin))
        self.slide(body, ahead, LEVEL, NOBODY)
        outcome: Int = 0
        if dot(sub(body.position, start), ahead) > to_beat:
            self.descend(body, dot(sub(body.position, start), self.up) + body.rest, SLIDE_ITERATIONS)
            floor = self.best_floor(body)
            if (
                floor is not None
                and dot(floor.point, self.up) - self.trial_level > body.step_height + body.slack
            ):
                outcome = -1
            elif dot(sub(body.position, start), ahead) > to_beat and not self.hangs(body, floor):
                outcome = 1
                if floor is not None:
                    self.stand_on(body, floor)
        self.end_trial(body, start, outcome > 0)
        return outcome

    @cython.final
    @cython.cfunc
    def walk(self, body: Body, motion: Vec, shoves: Int) -> None:
        """Slides on foot, and stays on the floor unless the motion is upward."""
        if body.support is not NO_PROXY:
            self.clear_the_floor(body)
        start = body.position
        body.intended = length(motion)
        slope = 0.0
        if body.support is not NO_PROXY:
            rise = max(dot(body.floor_normal, self.up), 0.1)
            slope = sqrt(max(1.0 - rise * rise, 0.0)) / rise
        self.slide(body, motion, ON_FOOT, shoves)
        if body.support is NO_PROXY or dot(motion, self.up) > 0.0 or self.best_floor(body) is not None:
            return
        moved = sub(body.position, start)
        # Following its own slope, or coming back from a crest that it overshot, is not a snap.
        reach = max(slope * length(self.broad_phase.axes.horizontal(moved)), dot(moved, self.up))
        if body.snap > 0.0 or body.is_crate:
            self.snap(body, body.snap + reach + body.skin)
            if self.best_floor(body) is not None and dot(sub(body.position, start), motion) < 0.0:
                # Coming down a steep face took it back past where it began, and it would shiver there.
                self.shift(body, sub(start, body.position))
                body.position = start

    @cython.final
    @cython.cfunc
    def clear_the_way(self, body: Body, wish: Vec, shoves: Int) -> None:
        """Moves the bodies that the wish runs into, lowest first so that stacks move as one."""
        if self.depth >= PUSH_DEPTH:
            return
        done: Optional[list[Body]] = None
        while True:
            other: Optional[Body] = None
            push = ZERO
            for index in range(body.contact_count):
                contact = body.contacts[index]
                candidate = body_of(contact.proxy)
                if (
                    candidate is None
                    or not candidate.is_pushable
                    or candidate.is_busy
                    or not body.holds(contact)
                ):
                    continue
                normal = contact.normal
                if shoves == CRATES and candidate.support.mover is not body:
                    if not candidate.is_crate or contact.role != WALL:
                        continue
                    normal = normalize_or(reject(normal, self.up), ZERO)
                elif shoves == CRATES:
                    normal = neg(self.up)  # it lifts what stands on it
                amount = dot(wish, normal)
                if amount >= -SINGLE_NOISE * length(wish) or not contact.proxy.mask_matches(contact.part):
                    continue
                if done is not None and candidate in done:
                    continue
                if other is None or candidate.support_distance(neg(self.up)) > other.support_distance(
                    neg(self.up)
                ):
                    other = candidate
                    push = scaled(normal, amount)
            if other is None:
                return
            if done is None:
                done = []
            done.append(other)
            was_busy = body.is_busy
            body.is_busy = True
            before = other.position
            is_rider = other.support.mover is body and is_zero(other.carry)
            self.shove(other, push, EVERYBODY if is_rider else shoves)
            if is_rider:
                other.anchor = add(other.anchor, sub(other.position, before))
                other.shoved = ZERO
            body.is_busy = was_busy
            self.sense(body)

    @cython.final
    @cython.cfunc
    def shove(self, body: Body, push: Vec, shoves: Int) -> None:
        if self.depth == 0:
            self.first_shoves += 1
        body.shove_count = body.shove_count + 1 if body.shoved_in == self.first_shoves else 1
        body.shoved_in = self.first_shoves
        if body.shove_count > PUSH_REPEATS:
            return
        self.depth += 1
        if not is_zero(body.carry):
            # It is only in the way because its own floor has not moved it yet.
            self.apply_carry(body)
            self.depth -= 1
            return
        start = body.position
        self.sense(body)
        riders = self.riders_of(body)
        body.is_busy = True
        if shoves == CRATES:
            self.walk(body, push, shoves)
        else:
            self.slide(body, push, FREELY, shoves)
        body.is_busy = False
        body.shoved = add(body.shoved, sub(body.position, start))
        for rider in riders:
            self.follow(rider)
        self.depth -= 1

    @cython.final
    @cython.cfunc
    def riders_of(self, body: Body) -> list[Body]:
        riders: list[Body] = []
        for index in range(body.contact_count):
            other = body_of(body.contacts[index].proxy)
            if other is not None and other.support.mover is body and not other.is_busy:
                riders.append(other)
        return riders

    @cython.final
    @cython.cfunc
    def follow(self, body: Body) -> None:
        """Catches up with the character or crate that it stands on."""
        below = body.floor_body()
        if below is None or vec_equal(below.position, body.anchor) or self.depth >= PUSH_DEPTH:
            return
        offset = sub(below.position, body.anchor)
        body.anchor = below.position
        self.depth += 1
        self.sense(body)
        riders = self.riders_of(body)
        self.slide(body, offset, FREELY, NOBODY)
        # Bodies that overlap can each stand on the other.
        was_busy = body.is_busy
        body.is_busy = True
        for rider in riders:
            self.follow(rider)
        body.is_busy = was_busy
        self.depth -= 1

    @cython.final
    @cython.cfunc
    def apply_carry(self, body: Body) -> None:
        """Moves it with a floor that user code moved. Things moved likewise have their say afterwards."""
        start = body.position
        body.carried = body.carry
        body.carry = ZERO
        body.is_busy = body.is_being_carried = True
        self.sense(body)
        self.slide(body, body.carried, FREELY, EVERYBODY)
        body.carried = sub(body.position, start)
        body.is_busy = body.is_being_carried = False
