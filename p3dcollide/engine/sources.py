"""Ties a built extension to the files it was built from. The build runs this file by itself."""

import zlib
from pathlib import Path


def checksum() -> int | None:
    """Sum up the engine's source files, or give None where they are not shipped (a frozen game)."""
    folder = Path(__file__).parent
    if not (folder / "_compiled.pyx").is_file():
        return None
    total = 0
    for path in [folder / "_compiled.pyx", *sorted(folder.glob("*/*.py"), key=Path.as_posix)]:
        total = zlib.crc32(path.read_bytes(), total)
    return total
