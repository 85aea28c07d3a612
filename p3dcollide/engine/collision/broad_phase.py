"""The proxies of one world, in a tree that follows them as they move."""

import cython

if not cython.compiled:
    from typing import TYPE_CHECKING

    from ..aliases import Int
    from ..bvh.builder import BvhBuilder
    from ..bvh.neighbour_cache import NeighbourCache
    from ..bvh.tree import Bvh, rounded_out
    from ..math.aabb import aabb_contains, aabb_expanded, aabb_extent, aabb_translated, aabb_union
    from ..math.axes import Axes
    from ..math.buffers import IntArray
    from ..math.tolerances import FLUSH
    from ..math.vec import ZERO, is_zero, norm_l1, scaled
    from .proxy import NO_PROXY, Proxy

if not cython.compiled and TYPE_CHECKING:
    from .mover import Mover


@cython.final
@cython.cclass
class BroadPhase:
    axes: Axes
    tree: Bvh
    builder: BvhBuilder
    neighbours: NeighbourCache
    proxies: list[Proxy]  # by leaf number
    spare: IntArray
    half_spaces: list[Proxy]  # unbounded, so kept out of the tree
    waiting: list[Proxy]
    changed: list[Proxy]
    unwritten: list["Mover"]  # moved here, but not yet in the scene graph
    revision: Int  # counts changes
    unfelt_at: Int  # the last change after which no mover told its new neighbours
    widest_skin: float

    def __init__(self, axes: Axes) -> None:
        self.axes = axes
        self.tree = Bvh(0)
        self.builder = BvhBuilder(self.tree, 0)
        self.neighbours = NeighbourCache(self.tree)
        self.proxies = []
        self.spare = IntArray()
        self.half_spaces = []
        self.waiting = []
        self.changed = []
        self.unwritten = []
        self.revision = self.unfelt_at = 0
        self.widest_skin = 0.0

    @cython.cfunc
    def add(self, proxy: Proxy) -> None:
        if self.spare.count > 0:
            proxy.leaf = self.spare.pop()
            self.proxies[proxy.leaf] = proxy
        else:
            proxy.leaf = len(self.proxies)
            self.proxies.append(proxy)
            self.tree.reserve(len(self.proxies))
            self.neighbours.reserve()
        proxy.is_new = True
        proxy.is_displaced = False
        proxy.drift = ZERO
        if proxy.is_half_space():
            self.half_spaces.append(proxy)
        self.update(proxy)

    @cython.cfunc
    def remove(self, proxy: Proxy) -> None:
        self.note_change(proxy)
        self.tree.remove(proxy.leaf)
        self.proxies[self.spare.push(proxy.leaf)] = NO_PROXY
        proxy.leaf = -1
        proxy.is_displaced = False
        if proxy.is_half_space():
            self.half_spaces.remove(proxy)

    @cython.cfunc
    @cython.inline
    def note_change(self, proxy: Proxy) -> None:
        self.revision += 1
        proxy.changed_at = self.unfelt_at = self.revision
        if not proxy.is_changed:
            proxy.is_changed = True
            self.changed.append(proxy)

    @cython.cfunc
    def update(self, proxy: Proxy) -> None:
        """Call after a proxy's box has changed."""
        self.note_change(proxy)
        if proxy.is_waiting or proxy.is_half_space():
            return
        slot: Int = self.tree.slots[proxy.leaf]
        if slot >= 0:
            held = self.tree.slot_aabb(slot)
            # A box far too big would slow every search that passes it.
            if (
                aabb_contains(held, proxy.aabb)
                and norm_l1(aabb_extent(held)) <= 8.0 * norm_l1(aabb_extent(proxy.aabb)) + FLUSH
            ):
                return
            self.tree.remove(proxy.leaf)
        proxy.is_waiting = True
        self.waiting.append(proxy)

    @cython.cfunc
    @cython.inline
    def prepare(self) -> None:
        if self.waiting:
            self.insert_waiting()

    @cython.cfunc
    def insert_waiting(self) -> None:
        at_once = 2 * len(self.waiting) > len(self.proxies) + 16
        for proxy in self.waiting:
            proxy.is_waiting = False
            if proxy.leaf < 0:
                continue
            aabb = proxy.aabb
            if not is_zero(proxy.drift):
                # Room for a few more such moves, so that most of them leave the tree alone.
                size = norm_l1(aabb_extent(aabb))
                ahead = scaled(proxy.drift, min(6.0, size / norm_l1(proxy.drift)))
                aabb = aabb_expanded(
                    aabb_union(aabb, aabb_translated(aabb, ahead)),
                    min(0.08 * size, 4.0 * norm_l1(proxy.drift) + 0.02 * size),
                )
            if at_once:
                self.builder.stage(proxy.leaf, rounded_out(aabb))
            else:
                self.builder.insert(proxy.leaf, rounded_out(aabb))
        if at_once:
            self.builder.rebuild(0, 0)
        for proxy in self.waiting:
            if proxy.leaf >= 0:
                self.neighbours.note_arrival(proxy.leaf)
        self.waiting.clear()
