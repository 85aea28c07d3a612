"""What ties a collider's Python object and its node to its places in worlds."""

from weakref import ref

import cython

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Flag, Int, Pose
    from ..geometry.pose import is_usable, same_pose
    from ..spatial.item import NO_ITEM, Item
    from ..spatial.settings import Settings
    from ..spatial.shapes import Frame
    from .results import pair_contact


ENTER = cython.declare(Int, 0)
STAY = cython.declare(Int, 1)
EXIT = cython.declare(Int, 2)


@cython.cfunc
def living(references: list[Any]) -> list[Any]:
    """A collider refers to its entries weakly, or holding one would keep a dropped world whole."""
    entries: list[Any] = []
    for index in range(len(references) - 1, -1, -1):
        entry = references[index]()
        if entry is None:
            del references[index]
        else:
            entries.append(entry)
    entries.reverse()
    return entries


@cython.cclass
class Record:
    """One node's settings, which all its instances share."""

    settings: Settings
    entries: list[Any]

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.entries = []

    def publish(self, settings: Settings) -> None:
        self.settings = settings
        entry: Entry
        for entry in living(self.entries):
            entry.note_edit()


@cython.final
@cython.cclass
class Link:
    """One Python object's path and callbacks."""

    path: Any  # a copy, which stays valid when the user's is removed
    record: Record
    callbacks: Optional[list[Any]]  # a tuple of them for each kind of event
    entries: list[Any]
    probe: Optional[Item]  # its stand-in for queries
    probe_frame: Optional[Frame]

    def __init__(self, path: Any, record: Record) -> None:
        self.path = path
        self.record = record
        self.callbacks = self.probe = self.probe_frame = None
        self.entries = []

    def rebind(self, record: Record) -> None:
        """Flattening can put another node at the end of a path."""
        entry: Entry
        for entry in living(self.entries):
            self.record.entries.remove(ref(entry))
            record.entries.append(ref(entry))
            entry.note_edit()
        self.record = record

    def listeners(self, kind: Int) -> Any:
        return () if self.callbacks is None else self.callbacks[kind]

    def set_listeners(self, kind: Int, callbacks: Any) -> None:
        if self.callbacks is None:
            self.callbacks = [(), (), ()]
        self.callbacks[kind] = callbacks
        entry: Entry
        for entry in living(self.entries):
            entry.note_edit()

    def is_colliding(self) -> bool:
        entry: Entry
        for entry in living(self.entries):
            for pair in entry.item.pairs:
                if entry.item.notices(pair.b if pair.a is entry.item else pair.a):
                    return True
        return False

    def contacts(self) -> list[Any]:
        found: list[Any] = []
        entry: Entry
        for entry in living(self.entries):
            for pair in entry.item.pairs:
                other = pair.b if pair.a is entry.item else pair.a
                if entry.item.notices(other):
                    found.append((other.serial, len(found), pair_contact(pair, pair.a is entry.item)))
        return [row[2] for row in sorted(found)]

    @cython.cfunc
    def placed(self, pose: Pose, frame: Frame) -> Item:
        if self.probe is None or self.probe.settings is not self.record.settings:
            self.probe = Item(self.record.settings, 0)
        elif frame is self.probe_frame and same_pose(pose, self.probe.node_pose):
            return self.probe
        self.probe_frame = None
        if not is_usable(pose):
            raise ValueError(f"the transform of collider {self.path.get_name()!r} is not finite")
        self.probe.place(pose, frame)
        self.probe_frame = frame
        return self.probe


@cython.final
@cython.cclass
class Entry:
    """One collider in one world."""

    handle: Any
    link: Link
    item: Item
    key: Any
    edits: list["Entry"]  # its world's list of entries to look at again
    is_edited: Flag
    outline: Any  # kept for the debug view
    __weakref__: object

    def __init__(self, handle: Any, key: Any, serial: Int, edits: list["Entry"]) -> None:
        self.handle = handle
        self.link = handle._link
        self.key = key
        self.edits = edits
        self.is_edited = False
        self.outline = None
        self.item = Item(self.link.record.settings, serial)
        self.item.link = self
        self.item.handle = handle
        self.link.entries.append(ref(self))
        self.link.record.entries.append(ref(self))

    @cython.cfunc
    def note_edit(self) -> None:
        self.outline = None
        if not self.is_edited:
            self.is_edited = True
            self.edits.append(self)

    @cython.cfunc
    def retire(self) -> None:
        """The item keeps this entry, and so the Python object, until its exits have been sent."""
        self.link.entries.remove(ref(self))
        self.link.record.entries.remove(ref(self))
        self.item.group = None
        self.item = NO_ITEM


@cython.ccall
def link_of(collider: Any, name: str) -> Link:
    link = getattr(collider, "_link", None)
    if not isinstance(link, Link):
        hint = (
            "; Collider.find_all(path) lists those at and beneath a path"
            if hasattr(collider, "get_key")
            else ""
        )
        raise TypeError(f"{name} must be a Collider, not {type(collider).__name__}{hint}")
    return link
