"""Cheap column rankings that cut a wrapper's cost."""
