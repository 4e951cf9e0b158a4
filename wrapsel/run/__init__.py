"""Prepares the training rows, plans the search, runs its jobs and chooses."""
