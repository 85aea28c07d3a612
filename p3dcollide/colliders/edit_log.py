"""How to undo edits made in place, kept only as far as some earlier revision can still be asked for."""

from typing import Generic, TypeVar
from weakref import ref

Undo = TypeVar("Undo")


class Revision:
    """A moment between edits. The log can go back to it for as long as anything holds it."""

    __slots__ = ("__weakref__", "number")

    def __init__(self, number: int) -> None:
        self.number = number


class EditLog(Generic[Undo]):
    """Has at most one undo for each place and held revision, however many edits were made."""

    __slots__ = ("compact_at", "entries", "revision")

    def __init__(self) -> None:
        self.revision = Revision(0)
        # A revision's number, the revision, and how to get back to it from that of the next entry.
        self.entries: list[tuple[int, ref[Revision], dict[object, Undo]]] = []
        self.compact_at = 0

    def note(self, place: object, undo: Undo) -> None:
        number = self.revision.number
        self.entries.append((number, ref(self.revision), {place: undo}))
        self.revision = Revision(number + 1)
        if len(self.entries) > self.compact_at:
            self.compact()

    def compact(self) -> None:
        entries, self.entries = self.entries, []
        for entry in entries:
            if entry[1]() is not None:
                self.entries.append(entry)
            elif self.entries:
                for place, undo in entry[2].items():
                    self.entries[-1][2].setdefault(place, undo)
        self.compact_at = 2 * len(self.entries) + 32

    def undos_to(self, revision: Revision) -> list[Undo]:
        earliest: dict[object, Undo] = {}
        for number, _, undos in reversed(self.entries):
            if number < revision.number:
                break
            earliest |= undos
        return list(earliest.values())
