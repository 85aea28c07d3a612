"""Draws the samples' art. Run `python models/generate.py` to rewrite the .egg files beside it."""

from pathlib import Path

from drawing import Egg, drawing
from flat_art import backdrop, block, character, crate_shapes, star, tiles
from solid_art import ball, coin, crate_box, face, fir, lawn, shadow, sky, turntable


def models() -> dict[str, Egg]:
    return dict(
        tiles(),
        hero=character("ffa53d", "b85c1c", "ffe3b3"),
        friend=character("4fd1c0", "1f8580", "d4f7ee"),
        pusher=block(2, 1.9),
        lift=block(3, 1),
        crate=drawing(*crate_shapes()),
        star=star(),
        backdrop=backdrop(),
        ball=ball(),
        awake=face(awake=True),
        asleep=face(awake=False),
        lawn=lawn(),
        shadow=shadow(),
        fir=fir(),
        coin=coin(),
        turntable=turntable(),
        crate_box=crate_box(),
        sky=sky(),
    )


if __name__ == "__main__":
    for name, model in models().items():
        Path(__file__).with_name(f"{name}.egg").write_text(model.text(), newline="\n")
