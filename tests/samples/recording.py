"""Plays a sample in a process of its own, so that no other test meets a ShowBase."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run_python(*arguments, folder=ROOT, **variables):
    """Runs Python with no display."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")}
    environment |= {"PYTHONPATH": str(ROOT), **variables}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)


def record(name, frames, script=None, *, draw=False):
    """The state after each frame. `script` is (key, frame down, frame up) rows; by default the sample's."""
    result = run_python(__file__, json.dumps([name, frames, script, draw]))
    assert result.returncode == 0, f"exit code {result.returncode}\n{result.stderr}"
    return json.loads(result.stdout)


def watch_spheres(sample):
    def describe(sphere):
        return {"center": list(sphere.get_pos()), "radius": sphere.radius, "name": sphere.name}

    return lambda: {
        "player": describe(sample.player),
        "others": [describe(sphere) for sphere in (*sample.still, *sample.runners, sample.bouncer)],
        "colour": list(sample.player.find("ball.egg").get_color())[:3],
    }


def watch_platformer(sample):
    from p3dcollide import Collider

    def edges(collider):
        x, _, z = collider.get_pos() + collider.center
        width, height = collider.size
        return {
            "left": x - width / 2,
            "right": x + width / 2,
            "bottom": z - height / 2,
            "top": z + height / 2,
        }

    def describe(body):
        floor = getattr(body, "floor", None)
        return edges(body.node) | {"floor": None if floor is None else floor.name}

    pushed = {"player": sample.player, "friend": sample.friend}
    pushed |= {f"crate {index}": crate for index, crate in enumerate(sample.crates)}
    blocks = {"pusher": sample.pusher, "lift": sample.lift}
    solids = [
        c
        for c in Collider.find_all(sample.base.render)
        if c.name.endswith(("ground", "wall", "post", "ceiling"))
    ]
    turns, crushed = [], []
    for name, body in pushed.items():
        body.on_crushed(lambda contact, name=name: crushed.append(name))
    for name, block in blocks.items():
        block.on_blocked(lambda blocked, name=name: turns.append([name, blocked.obstacle.name]))

    def state():
        now = {
            "boxes": {name: describe(body) for name, body in (pushed | blocks).items()}
            | {solid.name: edges(solid) for solid in solids},
            "rules": [block.turn for block in blocks.values()],
            "turns": list(turns),
            "crushed": list(crushed),
        }
        turns.clear()
        return now

    return state


def main(name, frames, script, draw):
    from samples.__main__ import SAMPLES
    from samples.window import open_window

    base = open_window(name, offscreen=True, software=True)
    base.win.active = draw
    sample = SAMPLES[name](base)
    state = {"spheres": watch_spheres, "platformer": watch_platformer}[name](sample)
    states = [
        state()
        | {
            "status": sample.status.text,
            "legend": sample.legend.text,
            "nodes": base.render.get_num_children(),
        }
        for _ in sample.play(sample.script if script is None else script, frames)
    ]
    print(json.dumps(states))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
