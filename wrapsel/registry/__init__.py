"""Published versions and the live pointer."""
