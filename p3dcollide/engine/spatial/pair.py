"""Two items that touch, and each one's list of such pairs."""

import cython

if not cython.compiled:
    from typing import Optional

    from ..aliases import Bits, Flag, Int, Vec
    from ..geometry.vec import ZERO
    from .item import Item


@cython.final
@cython.cclass
class Pair:
    a: Item  # the one that arrived first
    b: Item
    normal: Vec  # moves `a` away from `b`
    point: Vec  # on `b`
    gap: float
    met_at: float  # the share of its first step by which a swept side had reached the other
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

    def __init__(self, a: Item, b: Item, stamp: Int, slot: Int) -> None:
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


def order_of(pair: Pair) -> Bits:
    """Pairs go by their first collider's arrival, then their second's."""
    first: Bits = pair.a.serial & 0xFFFFFFFF
    return first << 32 | pair.b.serial & 0xFFFFFFFF


def meeting_of(pair: Pair) -> float:
    return pair.met_at


@cython.cfunc
def unlist(item: Item, slot: Int) -> None:
    last: Pair = item.pairs.pop()
    if slot < len(item.pairs):
        item.pairs[slot] = last
        if last.a is item:
            last.slot_a = slot
        else:
            last.slot_b = slot


@cython.cfunc
def find_pair(a: Item, b: Item) -> Optional[Pair]:
    for pair in a.pairs if len(a.pairs) <= len(b.pairs) else b.pairs:
        if (pair.a is a and pair.b is b) or (pair.a is b and pair.b is a):
            return pair
    return None
