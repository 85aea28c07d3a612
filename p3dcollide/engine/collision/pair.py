"""Two proxies that touch, and each one's list of such pairs."""

import cython

if not cython.compiled:
    from typing import Optional

    from ..aliases import Bits, Flag, Int, Vec
    from ..math.vec import ZERO
    from .proxy import Proxy


@cython.final
@cython.cclass
class ContactPair:
    a: Proxy  # the one that arrived first
    b: Proxy
    normal: Vec  # moves `a` away from `b`
    point: Vec  # on `b`
    gap: float
    met_at: float  # the fraction of its first step by which a swept side had reached the other
    begun_at: Int
    is_fleeting: Flag  # they met on the way, and are apart again
    is_over: Flag
    confirmed_at: Int
    stayed_at: Int
    slot: Int  # where it is among all pairs
    slot_a: Int  # where it is in a.pairs
    slot_b: Int
    # Whether each side has had its enter event, and so is owed an exit.
    a_entered: Flag
    b_entered: Flag
    a_entered_at: Int
    b_entered_at: Int

    def __init__(self, a: Proxy, b: Proxy, stamp: Int, slot: Int) -> None:
        self.slot = slot
        self.a = a
        self.b = b
        self.normal = self.point = ZERO
        self.gap = 0.0
        self.met_at = 1.0
        self.begun_at = self.confirmed_at = self.a_entered_at = self.b_entered_at = self.stayed_at = stamp
        self.is_fleeting = self.is_over = self.a_entered = self.b_entered = False
        self.slot_a = len(a.pairs)
        self.slot_b = len(b.pairs)
        a.pairs.append(self)
        b.pairs.append(self)


def order_of(pair: ContactPair) -> Bits:
    """Pairs go by their first collider's arrival, then their second's."""
    first: Bits = pair.a.serial & 0xFFFFFFFF
    return first << 32 | pair.b.serial & 0xFFFFFFFF


def meeting_of(pair: ContactPair) -> float:
    return pair.met_at


@cython.cfunc
def unlist(proxy: Proxy, slot: Int) -> None:
    last: ContactPair = proxy.pairs.pop()
    if slot < len(proxy.pairs):
        proxy.pairs[slot] = last
        if last.a is proxy:
            last.slot_a = slot
        else:
            last.slot_b = slot


@cython.cfunc
def find_pair(a: Proxy, b: Proxy) -> Optional[ContactPair]:
    for pair in a.pairs if len(a.pairs) <= len(b.pairs) else b.pairs:
        if (pair.a is a and pair.b is b) or (pair.a is b and pair.b is a):
            return pair
    return None
