"""Opens a window, or a buffer for screenshots, with whichever renderer works."""

from collections.abc import Iterator
from typing import cast

from direct.showbase.ShowBase import ShowBase
from panda3d.core import (
    AntialiasAttrib,
    ButtonThrower,
    GraphicsPipe,
    GraphicsPipeSelection,
    ModifierButtons,
    load_prc_file_data,
)

WIDTH, HEIGHT = 1280, 720
SETTINGS = f"""
win-size {WIDTH} {HEIGHT}
framebuffer-multisample true
multisamples 4
depth-bits 24
text-pixels-per-unit 48
text-minfilter linear
audio-library-name null
model-cache-dir
notify-level-device fatal
notify-level-display fatal
default-directnotify-level error
"""


def renderers(offscreen: bool, software: bool) -> Iterator[GraphicsPipe | None]:
    """Best first. Each is loaded only once those before it have failed."""
    selection = GraphicsPipeSelection.get_global_ptr()
    if not software:
        opengl = selection.make_module_pipe("pandagl")
        yield opengl
        if offscreen:
            yield selection.make_module_pipe("p3headlessgl")
        elif opengl is not None and not opengl.is_valid():
            return  # OpenGL is there, but a display is not
    if offscreen:
        yield selection.make_pipe("TinyOffscreenGraphicsPipe", "p3tinydisplay")
    else:
        yield selection.make_module_pipe("p3tinydisplay")


def open_window(title: str, *, offscreen: bool, software: bool = False) -> ShowBase | None:
    """Returns None where there is nothing to draw on."""
    load_prc_file_data("samples", f"{SETTINGS}window-title {title}")
    base = ShowBase(windowType="none")
    base.windowType = "offscreen" if offscreen else "onscreen"
    for pipe in renderers(offscreen, software):
        if pipe is not None and pipe.is_valid():
            base.pipe = pipe
            if base.open_default_window(pipe=pipe, requireWindow=False):
                break
    else:
        return None
    base.disable_mouse()
    base.render.set_antialias(AntialiasAttrib.M_multisample)
    # Otherwise a key pressed with Shift held arrives under another name.
    for path in base.dataRoot.find_all_matches("**/+ButtonThrower"):
        cast(ButtonThrower, path.node()).set_modifier_buttons(ModifierButtons())
    return base
