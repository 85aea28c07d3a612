"""The handlers that move nothing: the queue and the event handler."""

import re
from collections.abc import Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

from panda3d.core import CollisionNode, Event, EventParameter, EventQueue, NodePath, PythonCallbackObject

from .. import engine
from ..engine.hints import Path
from .entry import CollisionEntry
from .spelling import Spelled

if TYPE_CHECKING:
    from .traverser import CollisionTraverser

Item = TypeVar("Item")

_RANK = attrgetter("_rank")
_FIELD = re.compile(r"%(?:\(([^)]*)\))?(.{0,2})", re.DOTALL)
_CARRIER = "p3dcollide-dropin-event"


def collider_path(collider: Path) -> Path:
    """A copy, which stays valid when the game's is removed."""
    node = engine.read_path(collider, "collider").node()
    if not isinstance(node, CollisionNode):
        raise TypeError(f"collider must be the path of a CollisionNode, not of a {type(node).__name__}")
    return NodePath(collider)


def read_index(items: Sequence[Item], n: int) -> Item:
    if not 0 <= n < len(items):
        raise IndexError(f"n is {n}, but there are {len(items)}")
    return items[n]


class CollisionHandler(Spelled):
    """What a traverser gives its entries to."""

    def _handle(self, entries: list[CollisionEntry], traverser: "CollisionTraverser") -> None:
        raise TypeError("CollisionHandler does nothing itself; use one of its subclasses")


class CollisionHandlerQueue(CollisionHandler):
    """Holds the entries of the last traversal."""

    def __init__(self) -> None:
        self._entries: list[CollisionEntry] = []

    def _handle(self, entries: list[CollisionEntry], traverser: "CollisionTraverser") -> None:
        self._entries = entries

    def sort_entries(self) -> None:
        """Puts those nearest the origin of their from solid first."""
        if len(self._entries) > 1:
            self._entries.sort(key=_RANK)

    def clear_entries(self) -> None:
        """Empties the queue."""
        self._entries = []

    def get_num_entries(self) -> int:
        """How many entries the queue holds."""
        return len(self._entries)

    def get_entry(self, n: int) -> CollisionEntry:
        """The entry at index `n`."""
        return read_index(self._entries, n)

    def get_entries(self) -> tuple[CollisionEntry, ...]:
        """Every entry. Call `sort_entries` first to have the nearest first."""
        return tuple(self._entries)

    entries = property(get_entries)

    def __repr__(self) -> str:
        return f"CollisionHandlerQueue, {len(self._entries)} entries"

    def __str__(self) -> str:
        return f"{self!r}:\n" + "".join(map(str, self._entries))


def _pattern_methods(kind: str) -> tuple[Any, ...]:
    def add(self: "CollisionHandlerEvent", pattern: str) -> None:
        self._patterns[kind].append(_checked(pattern))

    def replace(self: "CollisionHandlerEvent", pattern: str) -> None:
        self._patterns[kind] = [_checked(pattern)]

    def clear(self: "CollisionHandlerEvent") -> None:
        self._patterns[kind] = []

    def count(self: "CollisionHandlerEvent") -> int:
        return len(self._patterns[kind])

    def one(self: "CollisionHandlerEvent", n: int) -> str:
        return read_index(self._patterns[kind], n)

    def every(self: "CollisionHandlerEvent") -> tuple[str, ...]:
        return tuple(self._patterns[kind])

    add.__doc__ = f'Adds a pattern, such as "%fn-{kind}-%in", that names an "{kind}" event.'
    replace.__doc__ = f'Makes this the only "{kind}" pattern.'
    clear.__doc__ = f'Removes every "{kind}" pattern.'
    count.__doc__ = f'How many "{kind}" patterns there are.'
    one.__doc__ = f'The "{kind}" pattern at index `n`.'
    every.__doc__ = f'Every "{kind}" pattern.'
    return add, replace, clear, count, one, every, property(every)


class CollisionHandlerEvent(CollisionHandler):
    """Sends an event, named by each of its patterns, when two nodes begin, go on and cease to touch."""

    def __init__(self) -> None:
        self._patterns: dict[str, list[str]] = {"in": [], "again": [], "out": []}
        self._last: list[CollisionEntry] = []

    (
        add_in_pattern, set_in_pattern, clear_in_patterns, get_num_in_patterns,
        get_in_pattern, get_in_patterns, in_patterns,
    ) = _pattern_methods("in")  # fmt: skip
    (
        add_again_pattern, set_again_pattern, clear_again_patterns, get_num_again_patterns,
        get_again_pattern, get_again_patterns, again_patterns,
    ) = _pattern_methods("again")  # fmt: skip
    (
        add_out_pattern, set_out_pattern, clear_out_patterns, get_num_out_patterns,
        get_out_pattern, get_out_patterns, out_patterns,
    ) = _pattern_methods("out")  # fmt: skip

    def clear(self) -> None:
        """Forgets what is touching, with no out events."""
        self._last = []

    def flush(self) -> None:
        """Forgets what is touching, and sends the out events."""
        self._announce([])

    def _handle(self, entries: list[CollisionEntry], traverser: "CollisionTraverser") -> None:
        self._announce(entries)

    def _announce(self, entries: list[CollisionEntry]) -> None:
        last, self._last = self._last, entries
        if not (last or entries) or not any(self._patterns.values()):
            return
        before, now = _by_pair(last), _by_pair(entries)
        for pair, entry in before.items():
            self._send("again" if pair in now else "out", entry)
        for pair, entry in now.items():
            if pair not in before:
                self._send("in", entry)

    def _send(self, kind: str, entry: CollisionEntry) -> None:
        for pattern in self._patterns[kind]:
            if name := _event_name(pattern, entry):
                _COURIER.post(name, entry)


def _by_pair(entries: list[CollisionEntry]) -> dict[tuple[int, int], CollisionEntry]:
    """The first entry of each pair of paths. Their keys hold for as long as the entries do."""
    pairs: dict[tuple[int, int], CollisionEntry] = {}
    for entry in entries:
        pairs.setdefault((entry._mover[0].get_key(), entry._into_path.get_key()), entry)
    return pairs


def _checked(pattern: str) -> str:
    if not isinstance(pattern, str):
        raise TypeError(f"pattern must be a str, not {type(pattern).__name__}")
    for field in _FIELD.finditer(pattern):
        if field[2] not in ("fn", "in", "fs", "is", "ig", "ft", "it", "fh", "ih", "fx", "ix"):
            raise ValueError(f"pattern {pattern!r} has the unknown field {field[0]!r}")
    return pattern


def _event_name(pattern: str, entry: CollisionEntry) -> str:
    """Empty if a condition of the pattern is not met."""
    pieces = _FIELD.split(pattern)
    name: str = pieces[0]
    for at in range(1, len(pieces), 3):
        key, side, what = pieces[at] or "", pieces[at + 1][0], pieces[at + 1][1]
        path = entry._mover[0] if side == "f" else entry._into_path
        if what == "n":
            name += path.get_name()
        elif what == "t":
            name += path.get_net_tag(key)
        elif what == "s":
            name += "t" if (entry._from.is_tangible() if side == "f" else entry._is_into_tangible()) else "i"
        elif what == "g":
            name += "g" if path.node().is_geom_node() else "c"
        elif path.has_net_tag(key) != (what == "h"):
            return ""
        name += pieces[at + 2]
    return name


class _Courier:
    """Sends events through Panda3D's own queue, so that they arrive when and in the order that it would.

    That queue cannot carry a Python object, but it can carry a function that sends one.
    """

    def post(self, name: str, entry: CollisionEntry) -> None:
        from direct.showbase.MessengerGlobal import messenger

        listener: Any = self
        if not messenger.is_accepting(_CARRIER, listener):
            messenger.accept(_CARRIER, listener, self.deliver)
        event = Event(_CARRIER)
        event.add_parameter(EventParameter(PythonCallbackObject(lambda: messenger.send(name, [entry]))))
        EventQueue.get_global_event_queue().queue_event(event)

    def deliver(self, parcel: Any) -> None:
        parcel.get_function()()


_COURIER = _Courier()
