"""Which proxies a query looks at."""

import cython

if not cython.compiled:
    from typing import TYPE_CHECKING, Optional

    from ..aliases import Flag, Int
    from .proxy import Proxy
    from .settings import EVERY_LAYER, Layers

if not cython.compiled and TYPE_CHECKING:
    from .mover import Mover


@cython.final
@cython.cclass
class QueryFilter:
    """Which proxies a query looks at."""

    mask: Layers
    with_triggers: Flag
    with_one_way: Flag
    mark: Int  # groups with this mark, and all beneath them, are ignored; 0 for none
    skipped_proxy: Optional[Proxy]
    skipped_mover: Optional["Mover"]

    def __init__(self) -> None:
        self.mask = EVERY_LAYER
        self.reset(EVERY_LAYER, False)

    @cython.cfunc
    def reset(self, mask: Layers, with_triggers: Flag) -> None:
        # Storing an object costs more than comparing it, and most queries repeat the last one's filter.
        if self.mask is not mask:
            self.mask = mask
        self.with_triggers = with_triggers
        self.with_one_way = True
        self.mark = 0
        self.skipped_proxy = self.skipped_mover = None

    @cython.cfunc
    def admits(self, proxy: Proxy) -> Flag:
        if (proxy.settings.is_trigger and not self.with_triggers) or not self.mask.meets(
            proxy.settings.layer
        ):
            return False
        if proxy is self.skipped_proxy or (proxy.mover is not None and proxy.mover is self.skipped_mover):
            return False
        if proxy.settings.is_one_way and not self.with_one_way:
            return False
        if self.mark != 0:
            group = proxy.group
            while group is not None:
                if group.mark == self.mark:
                    return False
                group = group.above
        return True
