"""A set of convex parts that moves as one, and what it is touching."""

import cython

if not cython.compiled:
    from math import fabs
    from typing import Optional

    from ..aliases import Flag, Int, Vec
    from ..math.buffers import VecArray
    from ..math.tolerances import SKIN_NOISE, SKIN_REST, SKIN_SLACK
    from ..math.vec import ZERO, dot, norm_l1, sub
    from ..narrowphase.convex_piece import ConvexPiece
    from .broad_phase import BroadPhase
    from .contact import ContactPoint
    from .filter import QueryFilter
    from .proxy import NO_PROXY, Proxy


@cython.final
@cython.cclass
class PassThrough:
    """A one-way piece that a mover is going through."""

    proxy: Proxy
    level: float  # how far the piece reaches in its blocking direction
    is_fresh: Flag

    def __init__(self, proxy: Proxy, level: float) -> None:
        self.proxy = proxy
        self.level = level
        self.is_fresh = True


@cython.cfunc
@cython.exceptval(check=False)
def own_level(proxy: Proxy, piece: ConvexPiece) -> float:
    """How far a one-way piece reaches in its blocking direction, from its collider's origin."""
    return piece.support_distance(proxy.one_way_direction) - dot(proxy.transform[3], proxy.one_way_direction)


@cython.cclass
class Mover:
    proxies: list[Proxy]  # everything that goes along, triggers too
    parts: list[Proxy]  # those that things block
    skin: float  # it touches what is this near
    rest: float  # it stops this far from things
    slack: float  # surfaces this near one plane are flush
    filter: Optional[QueryFilter]  # a query's; otherwise each part goes by its mask
    is_pushable: Flag

    contacts: list[ContactPoint]  # only the first `contact_count` are in use
    contact_count: Int
    sensed_at: Int  # the revision of the space when they were gathered, or -1 if they are out of date
    support: Proxy  # what it stands on
    support_level: float  # which row of it, if that is a tile map
    crusher: Proxy  # what is crushing it, and from which side
    crush_normal: Vec
    passages: list[PassThrough]
    dropping: list[PassThrough]
    keeps_passages: Flag

    motion: Vec  # what it is about to move by, while several move at once
    carried: Vec  # how far a floor that user code moved has taken it
    trail: VecArray  # where it has been in this step, as offsets from the start
    travel: Vec
    # These limit what blocks it, for a moment.
    only: Proxy
    ignored: list[Proxy]
    is_being_carried: Flag  # so is all that user code moved, and whatever was `carried` alike
    ignores_entered: Flag

    def __init__(self, skin: float) -> None:
        self.proxies = []
        self.parts = []
        self.skin = skin
        self.rest = SKIN_REST * skin
        self.slack = SKIN_SLACK * skin
        self.filter = None
        self.contacts = []
        self.contact_count = 0
        self.sensed_at = -1
        self.support = self.crusher = self.only = NO_PROXY
        self.support_level = 0.0
        self.crush_normal = ZERO
        self.passages = []
        self.dropping = []
        self.ignored = []
        self.is_pushable = self.keeps_passages = self.is_being_carried = self.ignores_entered = False
        self.motion = self.carried = self.travel = ZERO
        self.trail = VecArray()

    @cython.final
    @cython.cfunc
    def is_blocked_by(self, part: Proxy, proxy: Proxy) -> Flag:
        if self.filter is not None:
            return self.filter.admits(proxy)
        if proxy.mover is self or proxy.settings.is_trigger or not part.mask_matches(proxy):
            return False
        if self.only is not NO_PROXY:
            return proxy is self.only
        if self.ignored and proxy in self.ignored:
            return False
        if proxy.mover is not None and proxy.mover.is_pushable:
            if (
                self.is_being_carried
                and norm_l1(sub(proxy.mover.carried, self.carried)) <= SKIN_NOISE * self.skin
            ):
                return False
            # A block is not stopped by a body that it pushes; that body sees to their contact.
            return self.is_pushable or not proxy.mask_matches(part)
        return not (self.is_being_carried and proxy.is_displaced)

    @cython.final
    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def holds(self, contact: ContactPoint) -> Flag:
        """Whether a touch is near enough to forbid any approach."""
        return not contact.is_hidden and contact.value <= self.rest + 2.0 * self.slack

    @cython.final
    @cython.cfunc
    def new_touch(self) -> ContactPoint:
        if self.contact_count == len(self.contacts):
            self.contacts.append(ContactPoint())
        self.contact_count += 1
        return self.contacts[self.contact_count - 1]

    @cython.final
    @cython.cfunc
    def forget_touches(self) -> None:
        for index in range(self.contact_count):
            self.contacts[index].clear()
        self.contact_count = 0
        self.sensed_at = -1

    @cython.final
    @cython.cfunc
    def is_fresh(self, broad_phase: BroadPhase) -> Flag:
        """Whether its touches are still true."""
        if self.sensed_at < broad_phase.unfelt_at:
            return False
        for index in range(self.contact_count):
            if self.contacts[index].proxy.changed_at > self.sensed_at:
                return False
        return True

    @cython.final
    @cython.cfunc
    def is_passing(self, proxy: Proxy, piece: ConvexPiece) -> Flag:
        """Whether a one-way piece is one that it has entered, or lies flush with such a one."""
        for passage in self.dropping:
            if passage.proxy is proxy and proxy.concave is None:
                return True
        if self.stands_on(proxy, piece) and proxy.concave is None:
            return False
        for passage in self.passages:
            if (
                passage.proxy is proxy
                and proxy is not self.support
                and (proxy.concave is None or not proxy.concave.is_tiled)
            ):
                return True
            direction = passage.proxy.one_way_direction
            if (
                proxy.faces(direction)
                and fabs(piece.support_distance(direction) - passage.level) <= self.slack
            ):
                return True
        return False

    @cython.final
    @cython.cfunc
    def stands_on(self, proxy: Proxy, piece: ConvexPiece) -> Flag:
        if proxy is not self.support or proxy.concave is None or not proxy.concave.is_tiled:
            return proxy is self.support
        return fabs(own_level(proxy, piece) - self.support_level) <= self.skin

    @cython.final
    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_overrun(self, proxy: Proxy, normal: Vec) -> Flag:
        """Whether its crusher has gone past its middle. It stays put then, rather than pop out behind."""
        return proxy is self.crusher and dot(normal, self.crush_normal) < -0.5

    @cython.final
    @cython.cfunc
    def is_dropping(self, proxy: Proxy, level: float) -> Flag:
        for passage in self.dropping:
            is_tiled = proxy.concave is not None and proxy.concave.is_tiled
            if passage.proxy is proxy and (not is_tiled or fabs(level - passage.level) <= self.skin):
                passage.is_fresh = True
                return True
        return False
