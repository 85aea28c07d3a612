import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest


@pytest.mark.heavy
@pytest.mark.skipif(find_spec("ursina") is None, reason="Ursina is not installed")
def test_the_ursina_page_plays():
    """In a process of its own, since importing Ursina changes the coordinate system for good."""
    script = Path(__file__).with_name("ursina_game.py")
    environment = os.environ | {"PYTHONPATH": str(script.parents[2])}
    result = subprocess.run(
        [sys.executable, script], env=environment, capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    assert "played" in result.stdout
