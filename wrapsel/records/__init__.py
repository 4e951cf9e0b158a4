"""Plain records that the layers pass to each other, and the stored formats."""
