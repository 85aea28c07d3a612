"""How figures and progress are printed."""

import sys


def duration(seconds: float) -> str:
    scale, unit = (1e6, "us") if seconds < 1e-3 else (1e3, "ms")
    return f"{figure(seconds * scale)} {unit}"


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def show_progress(heading: str, text: str) -> None:
    """Rewrites one line of a terminal."""
    if sys.stderr.isatty():
        print(f"\r{heading} {text}".ljust(79), end="\r", file=sys.stderr, flush=True)
