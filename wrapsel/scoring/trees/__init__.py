"""Small boosted trees on shared bins, for searches that refit thousands of times."""
