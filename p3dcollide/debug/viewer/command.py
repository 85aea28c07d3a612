"""Checks the arguments, opens the window, loads the file, and runs the viewer."""

import os
import shlex
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path as File
from typing import NoReturn

from direct.showbase.ShowBase import ShowBase

from ..labels import MARGIN, TEXT_SIZE, add_label
from ..window import check_screenshot_file, open_window, save_screenshot
from .app import Viewer
from .files import check_file, is_map, panda_messages
from .level import Level

QUIET_SECONDS = 1.0  # a quicker load prints no progress
REMINDER_SECONDS = 5.0


def view(
    file: File,
    *,
    screenshot: File | None,
    up: str | None,
    top_down: bool,
    height: float | None,
    software: bool,
) -> None:
    if top_down and not is_map(file):
        fail("--top-down is for Tiled maps, not models")
    if up and is_map(file):
        fail("--up is for models, not Tiled maps")
    try:
        if screenshot:
            check_screenshot_file(screenshot)
    except ValueError as error:
        fail(str(error))
    try:
        check_file(file)
        base = open_or_explain(file, screenshot, software)
        level = load_with_progress(base, file, lambda report: Level(file, up, top_down, report))
    except ValueError as error:
        fail(f"{file}: {error}")
    for warning in dict.fromkeys(level.warnings):
        print(warning, file=sys.stderr)
    print(f"{level.name}: {level.summary}", flush=True)
    Viewer(base, level, height)
    if screenshot is None:
        base.run()
        return
    with panda_messages():
        is_saved = save_screenshot(base, screenshot)
    if not is_saved:
        fail(f"could not write {screenshot}")
    print(f"Saved {screenshot}.")


def fail(message: str) -> NoReturn:
    sys.exit(f"p3dcollide: {' '.join(message.splitlines())}")


def open_or_explain(file: File, screenshot: File | None, software: bool) -> ShowBase:
    base = open_window(f"p3dcollide: {file.name}", offscreen=screenshot is not None, software=software)
    if base is None and screenshot:
        fail("Panda3D could not start any renderer, not even its software one")
    if base is None:
        fail(
            "there is no display to open a window on. To save a picture, run: "
            f"p3dcollide view {shlex.quote(str(file))} --screenshot view.png"
        )
    base.set_background_color(0.09, 0.1, 0.12)
    base.accept("escape", base.userExit)
    return base


def load_with_progress(base: ShowBase, file: File, load: Callable[[Callable[[str], None]], Level]) -> Level:
    """Loads on another thread, while this one keeps the window alive."""
    corner = base.a2dTopLeft.attach_new_node("progress")
    label = add_label(corner, "progress", MARGIN, -MARGIN - TEXT_SIZE)
    stages = ["Reading"]
    began = time.monotonic()
    told, told_at = "", 0.0
    pool = ThreadPoolExecutor(1)
    loading = pool.submit(load, stages.append)
    pool.shutdown(wait=False)
    try:
        while not wait([loading], timeout=0.05).done:
            stage, seconds = stages[-1], time.monotonic() - began
            label.text = f"{stage} {file.name}... {seconds:.0f} s"
            if seconds > QUIET_SECONDS and (stage != told or seconds > told_at + REMINDER_SECONDS):
                told, told_at = stage, seconds
                print(label.text, flush=True)
            if base.windowType == "onscreen":
                base.task_mgr.step()
    except (SystemExit, KeyboardInterrupt) as reason:
        # A loader cannot be interrupted, and an ordinary exit would wait for it.
        os._exit(0 if isinstance(reason, SystemExit) else 130)
    corner.remove_node()
    return loading.result()
