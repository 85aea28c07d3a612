"""What only the drop-in traverser needs."""
