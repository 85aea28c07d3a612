"""Small games that show p3dcollide at work. Run one with `python -m samples NAME`."""
