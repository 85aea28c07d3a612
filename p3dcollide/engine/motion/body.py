"""The state of a character, a crate or a block."""

import cython

if not cython.compiled:
    from math import sqrt
    from typing import Any, Optional

    from ..aliases import Aabb, Flag, Int, Vec
    from ..collision.broad_phase import BroadPhase
    from ..collision.contact import ContactPoint
    from ..collision.mover import Mover
    from ..collision.proxy import NO_PROXY, Proxy
    from ..math.aabb import aabb_union, empty_aabb
    from ..math.tolerances import ANGLE_SLACK, FARTHEST, INF
    from ..math.transform import with_origin
    from ..math.vec import ZERO, add, clamp_to_range, dot, is_zero, norm_l1, sub


# What a touch is to a body.
WALL = cython.declare(Int, 0)
CEILING = cython.declare(Int, 1)
LEDGE = cython.declare(Int, 2)  # the edge of a step: it bears the body, but is too steep to roll over
FLOOR = cython.declare(Int, 3)

# A body that is moved this often with no step forgets the way it came.
LONGEST_TRAIL = cython.declare(Int, 65536)


@cython.cclass
class Body(Mover):
    broad_phase: BroadPhase
    link: Any  # whatever the scene layer keeps with it
    serial: Int
    position: Vec
    velocity: Vec
    carried_velocity: Vec
    gravity_scale: float
    floor_cosine: float
    step_height: float
    snap: float
    is_crate: Flag

    floor_normal: Vec
    floor_offset: float  # the height of the floor contact over `position`
    floor_velocity: Vec
    anchor: Vec  # where the body that it stands on was, when it last followed that
    is_on_wall: Flag
    is_on_ceiling: Flag
    hits: list[ContactPoint]  # each one's `value` is how far the body had come by then
    hit_count: Int
    walked: float
    intended: float

    is_running: Flag  # its node is in the world, with a usable transform
    is_settled: Flag  # its floor is known
    is_new: Flag
    has_jumped: Flag  # teleported since the last step
    is_unwritten: Flag  # its node lags behind
    is_idle: Flag  # it had nothing to do in its last turn
    crushed_at: Int
    ancestor_shift: Vec  # how far user code has moved it by an ancestor, since the last step

    early_carry: Vec  # how much of its floor's move it has made already, ahead of the step

    # Within a step.
    start: Vec
    last_velocity: Vec  # all that moved it, over the last tick
    carry: Vec  # what its floor has yet to move it by
    shoved: Vec
    shoved_in: Int  # the last first push that reached it, and how often it did
    shove_count: Int
    pushers: list[Proxy]
    is_busy: Flag
    turn: Int  # the last tick in which it was put in order

    # Within a group that blocks are pushing.
    group: Int
    pace: Vec
    carrier: Optional["Body"]
    leader: Optional["Body"]
    column: Int
    ease: float

    def __init__(self, broad_phase: BroadPhase, skin: float) -> None:
        Mover.__init__(self, skin)
        self.broad_phase = broad_phase
        self.link = self.carrier = self.leader = None
        self.is_pushable = self.is_new = True
        self.position = self.velocity = self.carried_velocity = self.floor_normal = self.floor_velocity = ZERO
        self.anchor = self.ancestor_shift = self.start = self.last_velocity = ZERO
        self.early_carry = self.carry = self.shoved = self.pace = ZERO
        self.gravity_scale = self.ease = 1.0
        self.floor_cosine = sqrt(0.5) * (1.0 - ANGLE_SLACK)
        self.step_height = self.snap = self.floor_offset = self.walked = self.intended = 0.0
        self.is_crate = self.is_on_wall = self.is_on_ceiling = False
        self.is_running = self.is_settled = self.has_jumped = self.is_unwritten = self.is_busy = False
        self.hits = []
        self.pushers = []
        self.serial = self.hit_count = self.turn = self.group = self.column = 0
        self.shoved_in = self.shove_count = 0
        self.is_idle = False
        self.crushed_at = -2

    @cython.cfunc
    def list_parts(self) -> None:
        self.parts = [
            proxy
            for proxy in self.proxies
            if proxy.leaf >= 0 and proxy.shape.is_convex and not proxy.settings.is_trigger
        ]
        self.wake()

    @cython.final
    @cython.cfunc
    def wake(self) -> None:
        self.is_idle = False
        self.sensed_at = -1

    @cython.final
    @cython.cfunc
    def advance(self, offset: Vec) -> None:
        """Moves it, as part of the way that it has come. It stops at the coordinate limit."""
        if norm_l1(add(self.position, offset)) > FARTHEST:
            offset = sub(clamp_to_range(add(self.position, offset)), self.position)
        self.travel = add(self.travel, offset)
        self.relocate(offset)

    @cython.final
    @cython.cfunc
    def relocate(self, offset: Vec) -> None:
        if is_zero(offset):
            return
        self.position = add(self.position, offset)
        self.note_unwritten()
        for proxy in self.proxies:
            proxy.slide(offset)
            proxy.node_transform = with_origin(proxy.node_transform, add(proxy.node_transform[3], offset))
            if proxy.is_displaced:
                proxy.before = with_origin(proxy.before, add(proxy.before[3], offset))
            proxy.drift = offset
            proxy.has_moved = True
            if proxy.leaf >= 0:
                self.broad_phase.update(proxy)

    @cython.final
    @cython.cfunc
    def note_unwritten(self) -> None:
        if not self.is_unwritten:
            self.is_unwritten = True
            self.broad_phase.unwritten.append(self)

    @cython.final
    @cython.cfunc
    def mark_trail(self) -> None:
        if self.trail.count == LONGEST_TRAIL:
            self.forget_trail()
        self.trail.append(self.travel)

    @cython.final
    @cython.cfunc
    def forget_trail(self) -> None:
        self.trail.count = 0
        self.travel = ZERO

    @cython.final
    @cython.cfunc
    def note_teleport(self) -> None:
        self.forget_trail()
        self.support = self.crusher = NO_PROXY
        self.carried_velocity = self.floor_velocity = self.ancestor_shift = self.floor_normal = ZERO
        self.is_settled = self.is_on_wall = self.is_on_ceiling = False
        self.early_carry = ZERO
        self.has_jumped = True
        self.wake()
        self.dropping.clear()

    @cython.final
    @cython.cfunc
    def floor_body(self) -> Optional["Body"]:
        """The character or crate that it stands on."""
        mover = self.support.mover
        return mover if mover is not None and mover.is_pushable and isinstance(mover, Body) else None

    @cython.final
    @cython.cfunc
    def bounds(self) -> Aabb:
        aabb = empty_aabb()
        for part in self.parts:
            aabb = aabb_union(aabb, part.aabb)
        return aabb

    @cython.final
    @cython.cfunc
    def support_distance(self, direction: Vec) -> float:
        most = -INF
        for part in self.parts:
            most = max(most, part.piece.support_distance(direction))
        return most

    @cython.final
    @cython.cfunc
    def note_hit(self, contact: ContactPoint) -> None:
        for index in range(self.hit_count):
            if (
                self.hits[index].proxy is contact.proxy
                and dot(self.hits[index].normal, contact.normal) > 1.0 - ANGLE_SLACK
            ):
                return
        if self.hit_count == len(self.hits):
            self.hits.append(ContactPoint())
        self.hits[self.hit_count].copy(contact)
        self.hits[self.hit_count].value = self.walked
        self.hit_count += 1

    @cython.final
    @cython.cfunc
    def forget_hits(self) -> None:
        for index in range(self.hit_count):
            self.hits[index].clear()
        self.hit_count = 0
        self.walked = self.intended = 0.0


@cython.cfunc
@cython.inline
def body_of(proxy: Proxy) -> Optional[Body]:
    return proxy.mover  # type: ignore[return-value]


@cython.final
@cython.cclass
class BodyEvent:
    """A crush or a blocked block, to be announced when all motion is over."""

    body: Body
    part: Proxy
    other: Proxy  # what crushes the body, or what the block could not get past
    normal: Vec
    point: Vec
    gap: float
    squeezed: list[Body]

    def __init__(self, body: Body, contact: ContactPoint, squeezed: list[Body]) -> None:
        self.body = body
        self.part = contact.part
        self.other = contact.proxy
        self.normal = contact.normal
        self.point = contact.point
        self.gap = min(contact.value, 0.0)
        self.squeezed = squeezed
