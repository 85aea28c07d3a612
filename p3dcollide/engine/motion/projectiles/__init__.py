"""Projectiles and swarms, which fly by one set of rules."""
