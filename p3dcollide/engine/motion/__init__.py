"""How bodies move: sliding, walking, riding and being pushed."""
