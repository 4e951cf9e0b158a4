"""Gathers what a version's report shows. Nothing here feeds back into the choice."""
