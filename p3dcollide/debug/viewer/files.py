"""Reads a model file, and says in one line why it cannot."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path as File
from typing import Any

from panda3d.core import Filename, Loader, LoaderOptions, NodePath, Notify, StringStream

from ...colliders.options import Path

MAP_SUFFIXES = (".tmx", ".xml", ".tmj", ".json")
GLTF_SUFFIXES = (".gltf", ".glb")


def is_map(file: File) -> bool:
    return file.suffix.lower() in MAP_SUFFIXES


def model_suffix(file: File) -> str:
    """In lower case, and beneath any suffix of compression."""
    return File(re.sub(r"\.(pz|gz)$", "", file.name.lower())).suffix


def check_file(file: File) -> None:
    try:
        if not file.exists():
            raise ValueError("there is no such file")
        if not file.is_file():
            raise ValueError("it is a folder, not a file" if file.is_dir() else "it is not a plain file")
        with file.open("rb") as stream:
            if not stream.read(1):
                raise ValueError("the file is empty")
    except OSError as error:
        raise ValueError(f"it cannot be read: {error.strerror}") from None


@contextmanager
def panda_messages() -> Iterator[list[str]]:
    """Keeps Panda3D's log off the terminal. The list has its lines once the block ends."""
    notify, stream = Notify.ptr(), StringStream()
    terminal = notify.get_ostream_ptr()
    lines: list[str] = []
    notify.set_ostream_ptr(stream, False)
    try:
        yield lines
    finally:
        notify.set_ostream_ptr(terminal, False)
        lines += filter(None, map(str.strip, stream.data.decode(errors="replace").splitlines()))


def read_model(file: File) -> tuple[Path, list[str]]:
    """The model, and what Panda3D had to say about it, such as a missing texture."""
    name = Filename.from_os_specific(str(file.absolute()))
    with panda_messages() as messages:
        if file.suffix.lower() in GLTF_SUFFIXES:
            node = read_gltf(name)
        else:
            options = LoaderOptions(LoaderOptions.LF_report_errors | LoaderOptions.LF_no_cache)
            node = Loader.get_global_ptr().load_sync(name, options)
    if node is None:
        raise ValueError(f"Panda3D cannot load it: {cause_in(messages)}")
    return NodePath(node), messages


def read_gltf(name: Filename) -> Any:
    """Not through Panda3D's loader, which prints a traceback for a broken file."""
    try:
        gltf = import_module("gltf")
    except ImportError:
        raise ValueError(
            'glTF needs panda3d-gltf: run pip install ".[gltf]" in the p3dcollide source folder'
        ) from None
    try:
        return gltf.load_model(name)
    except Exception as error:  # it checks nothing, so a broken file can raise anything
        raise ValueError(f"panda3d-gltf cannot load it: {type(error).__name__}: {error}") from None


def cause_in(messages: list[str]) -> str:
    text = "\n".join(messages)
    if "is unrecognized" in text:
        return "its extension is not that of a model or a Tiled map"
    # The egg parser gives a place, the line itself, a caret, and then the cause.
    if found := re.search(r" at (line \d+, column \d+):\n(?:.*\n)?\^\n(.*)", text):
        return f"{found[2]} at {found[1]}"
    errors = re.findall(r"^:[\w:]+\(error\): *(.+)", text, re.MULTILINE)
    cause = next((error for error in errors if not error.startswith("Couldn't load file")), "it is damaged")
    return "".join(filter(str.isprintable, cause))
