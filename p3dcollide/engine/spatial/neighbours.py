"""Remembers which leaves of a tree lie beside each one, so that a small move needs no search."""

import cython

if not cython.compiled:
    from ..aliases import Box, Flag, Int, Ints
    from ..geometry.buffers import new_buffer, resized
    from ..geometry.vec import box_center, box_extent, boxes_meet, encloses, splat
    from .cursor import Cursor
    from .tree import Tree


ROW = cython.declare(Int, 16)  # for each leaf, a count and then that many leaves
# In place of a count.
UNLISTED = cython.declare(Int, -1)
CROWDED = cython.declare(Int, -2)


@cython.final
@cython.cclass
class Neighbours:
    """A leaf's list has every leaf whose box meets its own, and perhaps some that have since left."""

    tree: Tree
    cursor: Cursor
    rows: Ints

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.cursor = Cursor()
        self.rows = new_buffer(0, "i")

    @cython.cfunc
    def reserve(self) -> None:
        if len(self.rows) < ROW * len(self.tree.slots):
            self.rows = resized(self.rows, ROW * len(self.tree.slots))

    @cython.cfunc
    def note_arrival(self, leaf: Int) -> None:
        """Call when a leaf has been given a new box."""
        self.rows[ROW * leaf] = 0
        box = self.tree.slot_box(self.tree.slots[leaf])
        self.cursor.near(self.tree, box_center(box), box_extent(box), splat(1.0))
        other = self.cursor.next(self.tree, 0.0)
        while other >= 0:
            if other != leaf:
                self.enlist(leaf, other, CROWDED)
                self.enlist(other, leaf, UNLISTED)
            other = self.cursor.next(self.tree, 0.0)

    @cython.cfunc
    @cython.exceptval(check=False)
    def enlist(self, leaf: Int, other: Int, when_full: Int) -> Int:
        at = ROW * leaf
        count: Int = self.rows[at]
        for index in range(count):
            if self.rows[at + 1 + index] == other:
                return count
        if count == ROW - 1:
            self.rows[at] = when_full
        elif count >= 0:
            self.rows[at + 1 + count] = other
            self.rows[at] = count + 1
        return count

    @cython.cfunc
    def stack_up(self, leaf: Int, box: Box, cursor: Cursor) -> Flag:
        """Has a cursor give the other leaves that meet a box. False if a leaf's list does not cover it."""
        slot: Int = self.tree.slots[leaf]
        if slot < 0 or not encloses(self.tree.slot_box(slot), box):
            return False
        at = ROW * leaf
        if self.rows[at] == UNLISTED:
            self.note_arrival(leaf)
        for index in range(self.rows[at]):
            other: Int = self.rows[at + 1 + index]
            slot = self.tree.slots[other]
            if slot >= 0 and boxes_meet(box, self.tree.slot_box(slot)):
                cursor.size = cursor.stack_at(cursor.size, ~other, 0.0) + 1
        return self.rows[at] >= 0
