"""Crates that fall, stack and are pushed by a character."""

from pytest import approx
from stage import SKIN


def test_pushes_a_row_and_a_stack_of_crates_to_a_wall(stage, shape):
    stage.floor()
    stage.box((6, 7), (0, 3))
    hero = stage.character((0, 0, 0), shape)
    first, second, top = stage.crate(1), stage.crate(2.5), stage.crate(1, 1)
    hero.walk(stage.out((2, 0, 0)))
    stage.step(60)
    assert stage.at(hero)[0] == approx(2, abs=0.04)
    stage.step(90)
    assert [stage.at(body)[0] for body in (hero, first, top, second)] == approx([3.6, 4, 4, 5], abs=3 * SKIN)


def test_crates_fall_and_stack(stage):
    stage.floor()
    crates = [stage.crate(0.1 * index, 1.5 * index + 1) for index in (2, 0, 3, 1)]
    stage.step(120)
    assert [stage.at(crate)[2] for crate in crates] == approx([2, 0, 3, 1], abs=4 * SKIN)
    assert all(crate.is_on_floor for crate in crates)
