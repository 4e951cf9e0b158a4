"""Decides which version is live after a run."""
