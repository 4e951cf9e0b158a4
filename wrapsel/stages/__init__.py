"""One job's work."""
