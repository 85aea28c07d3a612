"""Puts the tutorial's game together as the page says, and plays it. Each play has a process of its own."""

import os
import runpy
import subprocess
import sys

import pytest
from test_docs import PROJECT, TUTORIAL, examples

LAST_LINE = "base.run()\n"
STEPS = examples(TUTORIAL)
HEADLESS = """
load-display p3tinydisplay
window-type offscreen
audio-library-name null
"""


def near(value):
    return pytest.approx(value, abs=0.05)


class Play:
    """Takes the place of `base.run()`. It acts through the messenger, and only looks at the scene."""

    def __init__(self, base):
        self.base = base
        self.player = self.find("player")
        base.win.set_active(False)
        base.clock.mode = base.clock.M_non_real_time
        base.clock.dt = 1 / 60

    def find(self, name):
        return self.base.render.find(name)

    def wait(self, frames):
        for _ in range(frames):
            self.base.task_mgr.step()

    def until(self, condition):
        for _ in range(600):
            if condition():
                return
            self.wait(1)
        raise AssertionError(f"waited in vain, with the player at {self.player.get_pos()}")

    def tap(self, key, frames=0):
        self.base.messenger.send(key)
        self.wait(frames)
        self.base.messenger.send(f"{key}-up")

    def go(self, x, *, jump=False):
        side = 1 if x > self.player.get_x() else -1
        key = "arrow_right" if side > 0 else "arrow_left"
        if jump:
            self.tap("space")
        self.base.messenger.send(key)
        self.until(lambda: (self.player.get_x() - x) * side >= 0)
        self.base.messenger.send(f"{key}-up")
        self.wait(50)

    @property
    def feet(self):
        return self.player.get_z() - 0.8

    @property
    def score(self):
        return self.base.a2dTopCenter.find("**/+TextNode").node().text


def step_runs(play):
    play.wait(60)
    assert play.find("floor")
    assert not play.player or play.feet == near(0)


def game_is_won(play):
    play.wait(60)
    assert play.feet == near(0)
    play.tap("arrow_right", 12)
    play.wait(10)
    assert play.player.get_x() == near(2 + 7 * 12 / 60)
    play.tap("arrow_left", 60)
    assert play.player.get_x() == near(1.4), "the wall stops it"
    assert play.base.camera.get_x() == 12

    heights = []
    for _ in range(40):
        play.tap("space", 1)
        heights.append(play.feet)
    assert max(heights) == near(2.3), "presses in the air do nothing"
    play.wait(20)

    play.go(4.5)
    play.go(5.4, jump=True)
    assert play.feet == near(1)
    play.go(7.6, jump=True)
    assert play.score == ""
    play.go(11)
    assert play.score == "1 of 4 coins"

    for key, height in (("space", 2), ("space", 4), ("arrow_down", 2), ("arrow_down", 0), ("arrow_down", 0)):
        play.tap(key, 50)
        assert play.feet == near(height), key
    assert play.score == "2 of 4 coins"

    lift, crate = play.find("lift"), play.find("crate")
    play.go(13)
    play.go(17.2, jump=True)
    assert crate.get_x() == near(15)
    assert play.base.camera.get_x() == play.player.get_x()
    play.until(lambda: lift.get_z() < 0.5)
    play.go(19.4, jump=True)
    play.until(lambda: lift.get_z() > 5.7)
    assert play.feet == near(lift.get_z() + 0.25)
    assert play.base.camera.get_z() == play.player.get_z()
    play.go(24, jump=True)
    assert (play.feet, play.score) == (near(6), "3 of 4 coins")
    play.go(30)
    assert play.score == "You win!" and not play.find("coin")
    assert play.base.camera.get_x() == 20

    for is_shown in (True, False):
        play.tap("f1", 1)
        assert (
            any(r.camera.name == "p3dcollide-debug" for r in play.base.win.active_display_regions) == is_shown
        )


def crate_is_pushed_and_never_crushed(play):
    lift, crate = play.find("lift"), play.find("crate")
    play.wait(60)
    play.go(4.5)
    play.go(7.6, jump=True)
    play.go(16.3)
    assert crate.get_x() == near(play.player.get_x() + 0.9)
    play.until(lambda: lift.get_z() > 5.5)
    play.go(17.4)
    heights = []
    for _ in range(400):
        play.wait(1)
        heights.append(lift.get_z() - 0.25)
    lowest = heights.index(min(heights))
    assert heights[lowest] == near(1) and max(heights[lowest:]) > 5
    assert crate.get_z() == near(0.5)


def run(folder, steps, script):
    first, *later = STEPS[:steps]
    assert first.endswith(LAST_LINE)
    game = folder / "game.py"
    game.write_text("\n".join([first.removesuffix(LAST_LINE), *later, LAST_LINE]), encoding="utf-8")
    environment = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")}
    environment["PYTHONPATH"] = str(PROJECT)
    command = [sys.executable, __file__, str(game), script.__name__]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert result.stdout.endswith("played\n")


@pytest.mark.heavy
@pytest.mark.parametrize("steps", range(1, len(STEPS)))
def test_each_step_runs(tmp_path, steps):
    run(tmp_path, steps, step_runs)


@pytest.mark.parametrize("script", [game_is_won, crate_is_pushed_and_never_crushed])
def test_the_finished_game(tmp_path, script):
    run(tmp_path, len(STEPS), script)


if __name__ == "__main__":
    from direct.showbase.ShowBase import ShowBase
    from panda3d.core import load_prc_file_data

    def play_script(base):
        globals()[sys.argv[2]](Play(base))
        print("played")

    load_prc_file_data("headless", HEADLESS)
    ShowBase.run = play_script
    runpy.run_path(sys.argv[1], run_name="__main__")
