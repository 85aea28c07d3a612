"""What ties a collider's Python object and its node to its places in worlds."""

from weakref import ref

import cython

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Flag, Int, Transform
    from ..api.results import pair_contact
    from ..collision.proxy import NO_PROXY, Proxy
    from ..collision.settings import ColliderSettings
    from ..math.axes import Axes
    from ..math.transform import is_usable, transform_equal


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
class ColliderRecord:
    """One node's settings, which all its instances share."""

    settings: ColliderSettings
    entries: list[Any]

    def __init__(self, settings: ColliderSettings) -> None:
        self.settings = settings
        self.entries = []

    def publish(self, settings: ColliderSettings) -> None:
        self.settings = settings
        entry: SceneProxy
        for entry in living(self.entries):
            entry.note_edit()


@cython.final
@cython.cclass
class ColliderLink:
    """One Python object's path and callbacks."""

    path: Any  # a copy, which stays valid when the user's is removed
    record: ColliderRecord
    callbacks: Optional[list[Any]]  # a tuple of them for each kind of event
    entries: list[Any]
    probe: Optional[Proxy]  # its stand-in for queries
    probe_axes: Optional[Axes]

    def __init__(self, path: Any, record: ColliderRecord) -> None:
        self.path = path
        self.record = record
        self.callbacks = self.probe = self.probe_axes = None
        self.entries = []

    def rebind(self, record: ColliderRecord) -> None:
        """Flattening can put another node at the end of a path."""
        entry: SceneProxy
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
        entry: SceneProxy
        for entry in living(self.entries):
            entry.note_edit()

    def is_colliding(self) -> bool:
        entry: SceneProxy
        for entry in living(self.entries):
            for pair in entry.proxy.pairs:
                if entry.proxy.mask_matches(pair.b if pair.a is entry.proxy else pair.a):
                    return True
        return False

    def contacts(self) -> list[Any]:
        found: list[Any] = []
        entry: SceneProxy
        for entry in living(self.entries):
            for pair in entry.proxy.pairs:
                other = pair.b if pair.a is entry.proxy else pair.a
                if entry.proxy.mask_matches(other):
                    found.append((other.serial, len(found), pair_contact(pair, pair.a is entry.proxy)))
        return [row[2] for row in sorted(found)]

    @cython.cfunc
    def placed(self, transform: Transform, axes: Axes) -> Proxy:
        if self.probe is None or self.probe.settings is not self.record.settings:
            self.probe = Proxy(self.record.settings, 0)
        elif axes is self.probe_axes and transform_equal(transform, self.probe.node_transform):
            return self.probe
        self.probe_axes = None
        if not is_usable(transform):
            raise ValueError(f"the transform of collider {self.path.get_name()!r} is not finite")
        self.probe.place(transform, axes)
        self.probe_axes = axes
        return self.probe


@cython.final
@cython.cclass
class SceneProxy:
    """One collider in one world."""

    handle: Any
    link: ColliderLink
    proxy: Proxy
    key: Any
    edits: list["SceneProxy"]  # its world's list of entries to look at again
    is_edited: Flag
    outline: Any  # kept for the debug view
    __weakref__: object

    def __init__(self, handle: Any, key: Any, serial: Int, edits: list["SceneProxy"]) -> None:
        self.handle = handle
        self.link = handle._link
        self.key = key
        self.edits = edits
        self.is_edited = False
        self.outline = None
        self.proxy = Proxy(self.link.record.settings, serial)
        self.proxy.link = self
        self.proxy.handle = handle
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
        """The proxy keeps this entry, and so the Python object, until its exits have been sent."""
        self.link.entries.remove(ref(self))
        self.link.record.entries.remove(ref(self))
        self.proxy.group = None
        self.proxy = NO_PROXY


@cython.ccall
def link_of(collider: Any, name: str) -> ColliderLink:
    link = getattr(collider, "_link", None)
    if not isinstance(link, ColliderLink):
        hint = (
            "; Collider.find_all(path) lists those at and beneath a path"
            if hasattr(collider, "get_key")
            else ""
        )
        raise TypeError(f"{name} must be a Collider, not {type(collider).__name__}{hint}")
    return link
