"""Tells colliders and bodies what happened in a step."""

import sys

import cython

if not cython.compiled:
    from typing import TYPE_CHECKING, Any

    from ..aliases import Flag, Int
    from ..collision.pair import ContactPair, meeting_of, order_of
    from ..collision.pair_cache import PairCache
    from ..collision.proxy import Proxy
    from ..scene.links import ENTER, EXIT, STAY, SceneProxy
    from ..scene.registry import Registry
    from .results import make_blocked, make_contact, pair_contact

if not cython.compiled and TYPE_CHECKING:
    from .body_bases import BodyBase


EVENT_ENDINGS = ("-enter", "-stay", "-exit")


@cython.final
@cython.cclass
class EventDispatcher:
    registry: Registry
    pair_cache: PairCache
    messenger: Any
    has_called: Flag  # so the scene may no longer be what the step saw
    told: list[ContactPair]  # whose enters reached a callback
    errors: list[BaseException]

    def __init__(self, registry: Registry, pair_cache: PairCache) -> None:
        self.registry = registry
        self.pair_cache = pair_cache
        self.messenger = None
        self.has_called = False
        self.told = []
        self.errors = []

    @cython.cfunc
    def announce(self) -> None:
        """Exits, then enters, then stays, each by the colliders' order of arrival; then the bodies' news.

        What swept colliders met on the way enters first, in the order that they met it.
        A callback that raises costs no other its event. The first error is raised at the end.
        """
        pair_cache = self.pair_cache
        registry = self.registry
        if not (
            pair_cache.ended
            or pair_cache.begun
            or registry.recheck
            or registry.staying
            or registry.simulation.depenetrator.reports
        ):
            return
        pairs: list[ContactPair] = pair_cache.ended + pair_cache.begun + self.registry.recheck
        pairs.sort(key=order_of)
        pair_cache.ended.clear()
        pair_cache.begun.clear()
        self.registry.recheck.clear()
        self.has_called = False
        if pairs:
            # Until something has imported the messenger, nothing can be listening to it.
            self.messenger = getattr(sys.modules.get("direct.showbase.MessengerGlobal"), "messenger", None)
        for pair in pairs:
            self.send_exits(pair)
        pairs.sort(key=meeting_of)
        for pair in pairs:
            if not pair.is_over:
                self.send_enters(pair)
        if self.registry.staying:
            self.send_stays()
        if self.registry.simulation.depenetrator.reports:
            self.send_reports()
        self.sever_removed()
        if self.errors:
            first = self.errors[0]
            for error in self.errors[1:]:
                first.add_note(f"Another callback raised {error!r}")
            self.errors.clear()
            raise first

    @cython.cfunc
    def sever_removed(self) -> None:
        """What its own callback took away has left, even if it is back before the next step."""
        for pair in self.told:
            if not self.is_present(pair.a):
                self.pair_cache.sever(pair, pair.a)
            elif not self.is_present(pair.b):
                self.pair_cache.sever(pair, pair.b)
        self.told.clear()

    @cython.cfunc
    def send_exits(self, pair: ContactPair) -> None:
        if pair.a_entered and (pair.is_over or not pair.a.mask_matches(pair.b)):
            pair.a_entered = False
            self.tell(pair, True, EXIT)
        if pair.b_entered and (pair.is_over or not pair.b.mask_matches(pair.a)):
            pair.b_entered = False
            self.tell(pair, False, EXIT)

    @cython.cfunc
    def send_enters(self, pair: ContactPair) -> None:
        for_a = not pair.a_entered and pair.a.mask_matches(pair.b)
        for_b = not pair.b_entered and pair.b.mask_matches(pair.a)
        if not (for_a or for_b):
            return
        if not self.is_present(pair.a) or not self.is_present(pair.b):
            self.registry.recheck.append(pair)
            return
        if for_a:
            pair.a_entered_at = self.pair_cache.stamp
            pair.a_entered = True
            self.tell(pair, True, ENTER)
        # The second side hears of it even if the first has just removed itself.
        if for_b and self.is_present(pair.b):
            pair.b_entered_at = self.pair_cache.stamp
            pair.b_entered = True
            self.tell(pair, False, ENTER)
        elif for_b:
            self.registry.recheck.append(pair)

    @cython.cfunc
    def send_stays(self) -> None:
        pairs: list[ContactPair] = []
        entry: SceneProxy
        for entry in self.registry.staying.values():
            for pair in entry.proxy.pairs:
                if pair.stayed_at != self.pair_cache.stamp:
                    pair.stayed_at = self.pair_cache.stamp
                    pairs.append(pair)
        pairs.sort(key=order_of)
        for pair in pairs:
            if pair.a_entered and self.stays(pair, pair.a_entered_at):
                self.tell(pair, True, STAY)
            if pair.b_entered and self.stays(pair, pair.b_entered_at):
                self.tell(pair, False, STAY)

    @cython.cfunc
    def stays(self, pair: ContactPair, entered_at: Int) -> Flag:
        return entered_at != self.pair_cache.stamp and self.is_present(pair.a) and self.is_present(pair.b)

    @cython.cfunc
    def send_reports(self) -> None:
        depenetrator = self.registry.simulation.depenetrator
        reports = depenetrator.reports
        depenetrator.reports = []
        for report in reports:
            core: BodyBase = report.body.link
            news: Any
            if report.body.is_pushable:
                news = make_contact(
                    report.part.handle, report.other.handle, report.gap, report.normal, report.point
                )
            else:
                news = make_blocked(report)
            for callback in core._callbacks:
                self.call(callback, (news,))

    @cython.cfunc
    def is_present(self, proxy: Proxy) -> Flag:
        if not self.has_called:
            return True
        entry: SceneProxy = proxy.link
        path = entry.link.path
        root = self.registry.root
        if (
            entry.proxy is not proxy
            or not entry.link.record.settings.is_enabled
            or not root.is_ancestor_of(path)
        ):
            return False
        return not path.is_stashed() or bool(path.get_stashed_ancestor().is_ancestor_of(root))

    @cython.cfunc
    def tell(self, pair: ContactPair, for_a: Flag, kind: Int) -> None:
        entry: SceneProxy = pair.a.link if for_a else pair.b.link
        contact = None
        if entry.link.callbacks is not None:
            for callback in entry.link.callbacks[kind]:
                contact = contact or pair_contact(pair, for_a)
                self.call(callback, (contact,))
        if self.messenger is not None and kind != STAY:
            event = entry.link.path.get_name() + EVENT_ENDINGS[kind]
            if self.messenger.who_accepts(event):
                contact = contact or pair_contact(pair, for_a)
                self.call(self.messenger.send, (event, [contact]))
        if contact is not None and kind == ENTER:
            self.told.append(pair)

    @cython.cfunc
    def call(self, callback: Any, arguments: Any) -> None:
        self.has_called = True
        try:
            callback(*arguments)
        except Exception as error:
            self.errors.append(error)
        except BaseException as error:
            # A request to quit must not become a note on an ordinary error.
            self.errors.insert(0, error)
