"""Reports a slow load, and keeps the window alive during it."""

import signal
import sys
import time
from typing import Self

from direct.showbase.ShowBase import ShowBase

from ..labels import MARGIN, TEXT_SIZE, add_label

FRAME_SECONDS = 0.1
QUIET_SECONDS = 1.0  # a quicker load prints nothing
REMINDER_SECONDS = 5.0


class Progress:
    """A timer interrupts the load to draw. Panda3D can crash if one thread loads while another draws."""

    def __init__(self, base: ShowBase, name: str) -> None:
        self.base = base
        self.name = name
        self.corner = base.a2dTopLeft.attach_new_node("progress")
        self.label = add_label(self.corner, "progress", MARGIN, -MARGIN - TEXT_SIZE)
        self.began = time.monotonic()
        self.stage = self.told = ""
        self.told_at = 0.0

    def __enter__(self) -> Self:
        if sys.platform != "win32":
            self.handler = signal.signal(signal.SIGALRM, lambda *_: self.report(self.stage))
        return self

    def __exit__(self, *_: object) -> None:
        if sys.platform != "win32":
            signal.signal(signal.SIGALRM, signal.SIG_IGN)  # first, or a last report could set the timer again
            set_timer(0)
            signal.signal(signal.SIGALRM, self.handler)
        self.corner.remove_node()

    def report(self, stage: str) -> None:
        set_timer(0)
        self.stage = stage
        seconds = time.monotonic() - self.began
        self.label.text = f"{stage} {self.name}... {seconds:.0f} s"
        if seconds > QUIET_SECONDS and (stage != self.told or seconds > self.told_at + REMINDER_SECONDS):
            self.told, self.told_at = stage, seconds
            print(self.label.text, flush=True)
        if self.base.windowType == "onscreen":
            self.base.task_mgr.step()
        set_timer(FRAME_SECONDS)


def set_timer(seconds: float) -> None:
    """Zero stops it. Windows has no such timer, so there the window lives only by the load's own reports."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, seconds)
