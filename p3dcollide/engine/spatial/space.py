"""The items of one world, in a tree that follows them as they move."""

import cython

if not cython.compiled:
    from typing import TYPE_CHECKING

    from ..aliases import Box, Flag, Int, Vec
    from ..geometry.buffers import Indices
    from ..geometry.tolerances import FLUSH
    from ..geometry.vec import (
        ZERO,
        box_center,
        box_extent,
        encloses,
        grown,
        is_zero,
        magnitude,
        merged,
        shifted,
        splat,
        times,
    )
    from .builder import Builder
    from .cursor import Cursor
    from .item import NO_ITEM, Item
    from .neighbours import Neighbours
    from .shapes import Frame
    from .tree import Tree, rounded_out

if not cython.compiled and TYPE_CHECKING:
    from .mover import Mover


@cython.final
@cython.cclass
class Space:
    frame: Frame
    tree: Tree
    builder: Builder
    neighbours: Neighbours
    items: list[Item]  # by leaf number
    spare: Indices
    half_spaces: list[Item]  # unbounded, so kept out of the tree
    waiting: list[Item]
    changed: list[Item]
    unwritten: list["Mover"]  # moved here, but not yet in the scene graph
    revision: Int  # counts changes
    unfelt_at: Int  # the last change after which no mover told its new neighbours
    widest_skin: float

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.tree = Tree(0)
        self.builder = Builder(self.tree, 0)
        self.neighbours = Neighbours(self.tree)
        self.items = []
        self.spare = Indices()
        self.half_spaces = []
        self.waiting = []
        self.changed = []
        self.unwritten = []
        self.revision = self.unfelt_at = 0
        self.widest_skin = 0.0

    @cython.cfunc
    def add(self, item: Item) -> None:
        if self.spare.count > 0:
            item.leaf = self.spare.pop()
            self.items[item.leaf] = item
        else:
            item.leaf = len(self.items)
            self.items.append(item)
            self.tree.reserve(len(self.items))
            self.neighbours.reserve()
        item.is_new = True
        item.is_displaced = False
        item.drift = ZERO
        if item.is_half_space():
            self.half_spaces.append(item)
        self.update(item)

    @cython.cfunc
    def remove(self, item: Item) -> None:
        self.note_change(item)
        self.tree.remove(item.leaf)
        self.items[self.spare.push(item.leaf)] = NO_ITEM
        item.leaf = -1
        item.is_displaced = False
        if item.is_half_space():
            self.half_spaces.remove(item)

    @cython.cfunc
    @cython.inline
    def note_change(self, item: Item) -> None:
        self.revision += 1
        item.changed_at = self.unfelt_at = self.revision
        if not item.is_changed:
            item.is_changed = True
            self.changed.append(item)

    @cython.cfunc
    def update(self, item: Item) -> None:
        """Call after an item's box has changed."""
        self.note_change(item)
        if item.is_waiting or item.is_half_space():
            return
        slot: Int = self.tree.slots[item.leaf]
        if slot >= 0:
            held = self.tree.slot_box(slot)
            # A box far too big would slow every search that passes it.
            if (
                encloses(held, item.box)
                and magnitude(box_extent(held)) <= 8.0 * magnitude(box_extent(item.box)) + FLUSH
            ):
                return
            self.tree.remove(item.leaf)
        item.is_waiting = True
        self.waiting.append(item)

    @cython.cfunc
    @cython.inline
    def prepare(self) -> None:
        if self.waiting:
            self.insert_waiting()

    @cython.cfunc
    def insert_waiting(self) -> None:
        at_once = 2 * len(self.waiting) > len(self.items) + 16
        for item in self.waiting:
            item.is_waiting = False
            if item.leaf < 0:
                continue
            box = item.box
            if not is_zero(item.drift):
                # Room for a few more such moves, so that most of them leave the tree alone.
                size = magnitude(box_extent(box))
                ahead = times(item.drift, min(6.0, size / magnitude(item.drift)))
                box = grown(
                    merged(box, shifted(box, ahead)),
                    min(0.08 * size, 4.0 * magnitude(item.drift) + 0.02 * size),
                )
            if at_once:
                self.builder.stage(item.leaf, rounded_out(box))
            else:
                self.builder.insert(item.leaf, rounded_out(box))
        if at_once:
            self.builder.rebuild(0, 0)
        for item in self.waiting:
            if item.leaf >= 0:
                self.neighbours.note_arrival(item.leaf)
        self.waiting.clear()


@cython.final
@cython.cclass
class Nearby:
    """Goes through the items of a space that are near a box, or in its way."""

    space: Space
    cursor: Cursor
    item: Item
    is_searched: Flag
    listed_left: Int  # how many it has yet to give before any from the tree

    def __init__(self, space: Space) -> None:
        self.space = space
        self.cursor = Cursor()
        self.item = NO_ITEM
        self.is_searched = False
        self.listed_left = 0

    @cython.cfunc
    def cast(self, box: Box, motion: Vec) -> None:
        if self.begin():
            self.cursor.cast(self.space.tree, box_center(box), box_extent(box), motion)

    @cython.cfunc
    def near(self, box: Box) -> None:
        if self.begin():
            self.cursor.near(self.space.tree, box_center(box), box_extent(box), splat(1.0))

    @cython.cfunc
    def beside(self, item: Item, box: Box) -> Flag:
        """Like `near` with no limit, for a box around an item. False if that needs a search after all."""
        if not self.begin():
            return True
        return item.leaf >= 0 and self.space.neighbours.stack_up(item.leaf, box, self.cursor)

    @cython.cfunc
    @cython.inline
    def begin(self) -> Flag:
        """False if there are so few items that trying each is cheaper than a search."""
        self.space.prepare()
        self.is_searched = len(self.space.items) > 2
        self.listed_left = len(self.space.half_spaces) if self.is_searched else len(self.space.items)
        self.cursor.size = 0
        return self.is_searched

    @cython.cfunc
    def next(self, limit: float) -> Flag:
        """It may also give items that are not near."""
        while self.listed_left > 0:
            self.listed_left -= 1
            if self.is_searched:
                self.item = self.space.half_spaces[self.listed_left]
            else:
                self.item = self.space.items[self.listed_left]
            if self.item is not NO_ITEM:
                return True
        leaf = self.cursor.next(self.space.tree, limit)
        if leaf < 0:
            self.item = NO_ITEM
            return False
        self.item = self.space.items[leaf]
        return True
