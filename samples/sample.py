"""What the samples share: art, keys, the text on screen and scripted play."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from direct.gui.OnscreenText import OnscreenText
from direct.showbase.DirectObject import DirectObject
from direct.showbase.ShowBase import ShowBase
from panda3d.core import ClockObject, Filename, NodePath, TextNode

from p3dcollide import CollisionWorld

if TYPE_CHECKING:
    Node: TypeAlias = NodePath[Any]
else:
    Node = NodePath  # only the type stubs make it generic

Script: TypeAlias = Sequence[tuple[str, int, int]]  # a key, the frame it goes down, the frame it comes up

MODELS = Path(__file__).resolve().parent.parent / "models"
FRAME_TIME = 1 / 60  # of scripted play
LEFT, RIGHT = ("arrow_left", "a"), ("arrow_right", "d")
UP, DOWN = ("arrow_up", "w"), ("arrow_down", "s")


class Sample(DirectObject):
    summary: ClassVar[str]
    keys: ClassVar[str]
    script: ClassVar[Script]

    def __init__(self, base: ShowBase, world: CollisionWorld) -> None:
        self.base = base
        self.world = world
        self.held: set[str] = set()
        for key in LEFT + RIGHT + UP + DOWN:
            self.accept(key, self.held.add, [key])
            self.accept(f"{key}-up", self.held.discard, [key])
        self.accept("f1", world.toggle_debug)
        self.accept("escape", base.userExit)
        self.accept("aspectRatioChanged", self.fit_window)

        keys = f"{self.keys}      F1: debug view      Esc: quit"
        self.legend = self.label(keys, base.a2dBottomCenter, 0.055, 0.048)
        self.status = self.label("", base.a2dTopCenter, -0.11, 0.06)

        # Ordinary tasks run before the world's, so it sees each frame's input in that frame.
        self.add_task(self._each_frame, "sample")
        world.start()

    def update(self, dt: float) -> None:
        """Acts on the keys that are held, once a frame."""
        raise NotImplementedError

    def _each_frame(self, task: Any) -> Any:
        self.update(min(ClockObject.get_global_clock().dt, 0.1))
        return task.cont

    def fit_window(self) -> None:
        """Called when the window changes shape."""
        self.legend.setTextScale(0.048 * min(max(self.base.get_aspect_ratio(), 1) / 1.3, 1))

    def axis(self, less: Sequence[str], more: Sequence[str]) -> int:
        """-1, 0 or 1, by which keys are held."""
        return any(key in self.held for key in more) - any(key in self.held for key in less)

    def model(self, name: str, parent: Node) -> Node:
        file = Filename.from_os_specific(str(MODELS / f"{name}.egg"))
        model = self.base.loader.load_model(file.get_fullpath(), okMissing=False)
        model.reparent_to(parent)
        return model

    def label(self, text: str, parent: Node, height: float, size: float) -> OnscreenText:
        label = OnscreenText(
            text, parent=parent, pos=(0, height), scale=size, fg=(1, 1, 1, 1), align=TextNode.A_center
        )
        label.textNode.set_card_color(0.12, 0.1, 0.2, 0.75)
        label.textNode.set_card_as_margin(0.6, 0.6, 0.25, 0.2)
        return label

    def play(self, script: Script, frames: int) -> Iterator[int]:
        """Presses keys as a player would, at a fixed frame time. Yields each frame's number after it."""
        clock = ClockObject.get_global_clock()
        clock.mode = ClockObject.M_non_real_time
        clock.dt = FRAME_TIME
        clock.tick()  # so that the time spent loading is no part of the first frame
        for frame in range(frames):
            for key, down, up in script:
                if frame in (down, up):
                    self.base.messenger.send(key if frame == down else f"{key}-up")
            self.base.task_mgr.step()
            yield frame
