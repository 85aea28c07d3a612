from math import dist

import pytest
from recording import record

import p3dcollide

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def start():
    return record("gallery", 1, [])[0]


def drags(*moves):
    """A script and a mouse path. Each (from, to) takes four frames."""
    script = [("mouse1", 4 * index, 4 * index + 3) for index in range(len(moves))]
    mouse = [(4 * index + late, *move[late // 2]) for index, move in enumerate(moves) for late in range(4)]
    return script, mouse


def test_every_shape_class_is_shown_and_none_touches_at_first(start):
    classes = [name for name in p3dcollide.__all__ if name.endswith("Collider") and name != "Collider"]
    assert sorted(start["classes"]) == sorted(classes)
    assert [case["contacts"] for case in start["cases"]] == [[], []]


def test_each_thing_follows_the_mouse_and_r_puts_it_back(start):
    things = [
        (side, *thing) for side, case in enumerate(start["cases"]) for thing in case["on screen"].items()
    ]
    aside = {"Mesh": 0.07, "TileMap": 0.12}  # these have a hole in the middle
    holds = [(x + aside.get(name, 0), y) for _, name, (x, y) in things]
    script, mouse = drags(*[((x, y), (x + 0.02, y - 0.02)) for x, y in holds])
    end = 4 * len(things)
    states = record("gallery", end + 1, [*script, ("r", end, end + 1)], mouse=mouse)
    for side, name, (x, y) in things:
        assert states[-2]["cases"][side]["on screen"][name] == pytest.approx([x + 0.02, y - 0.02]), name
    assert states[-1]["cases"] == start["cases"]


def test_contacts_rays_and_sweeps_follow_the_shapes(start):
    solid, flat = (case["on screen"] for case in start["cases"])
    assert [case["sweep"] for case in start["cases"]] == ["Heightfield", "TileMap"]
    assert "Capsule" in start["cases"][0]["rays"]
    script, mouse = drags(
        (solid["Capsule"], (0.15, 0.75)),
        (solid["Sphere"], (-0.6, solid["ball"][1])),
        (flat["Circle"], flat["Rect"]),
        (solid["ball"], solid["ball"]),
    )
    turns = [("wheel_down", frame, 99) for frame in range(16, 22)]
    states = record("gallery", 23, [*script, *turns, ("f1", 22, 99)], mouse=mouse)
    left, right = states[15]["cases"]
    assert left["sweep"] == "Sphere"
    assert dist(left["ghost"], left["places"]["Sphere"]) == pytest.approx(0.5 + 0.9, abs=1e-4)
    assert right["contacts"] == [["Circle", "Rect", pytest.approx(0.85 + 1.3 / 2, abs=1e-4)]]
    assert "Circle and Rect overlap by 1.50" in states[15]["status"]
    assert "Capsule" not in states[15]["cases"][0]["rays"] and "Sphere" in left["rays"]
    assert states[21]["cases"][0]["sweep"] == "Plane"
    assert [case["debug"] for state in states[21:] for case in state["cases"]] == [False, False, True, True]
