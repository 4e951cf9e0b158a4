"""A raw column as a model's inputs, for the search and the published pipeline alike."""
