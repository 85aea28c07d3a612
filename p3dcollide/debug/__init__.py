"""The wireframe view of a world."""

from .view import DebugView

__all__ = ["DebugView"]
