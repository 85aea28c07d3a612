"""The compiled side of the public classes."""
