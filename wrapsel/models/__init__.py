"""The model families, and the encodings that they need."""
