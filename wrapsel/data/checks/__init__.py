"""What a table must pass before it is searched."""
