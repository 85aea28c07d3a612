"""Moving blocks, and the bodies that they push."""
