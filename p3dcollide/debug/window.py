"""Opens a window, or a buffer for screenshots, with whichever renderer works."""

from collections.abc import Iterator
from pathlib import Path
from typing import cast

from direct.showbase.ShowBase import ShowBase
from panda3d.core import (
    AntialiasAttrib,
    ButtonThrower,
    Filename,
    GraphicsPipe,
    GraphicsPipeSelection,
    ModifierButtons,
    PNMFileTypeRegistry,
    PNMImage,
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
notify-level-pnmimage fatal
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
    load_prc_file_data("p3dcollide", f"{SETTINGS}window-title {title}")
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


def check_screenshot_file(file: Path) -> None:
    """Raises ValueError if it is plain already that a picture cannot go there."""
    if not PNMFileTypeRegistry.get_global_ptr().get_type_from_extension(file.suffix[1:]):
        raise ValueError(f"--screenshot must end in an image type such as .png, not {file.name!r}")
    if not file.parent.is_dir():
        raise ValueError(f"--screenshot: there is no folder {file.parent}")


def save_screenshot(base: ShowBase, file: Path) -> bool:
    """Draws a frame and writes it. False if it could not be written."""
    assert base.win is not None
    # A frame takes one call to pass each stage of a threaded pipeline.
    for _ in range(1 + base.graphics_engine.threading_model.get_draw_stage()):
        base.graphics_engine.render_frame()
    image = PNMImage()
    base.win.get_screenshot(image)
    image.remove_alpha()  # the software renderer leaves its lines transparent
    return image.write(Filename.from_os_specific(str(file.absolute())))
