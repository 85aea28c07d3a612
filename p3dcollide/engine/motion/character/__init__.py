"""How characters and crates stand, slide, ride and get out of overlaps."""
