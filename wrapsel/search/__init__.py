"""Searches over feature subsets. They see only an objective."""
