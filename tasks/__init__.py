"""Prefect tasks: retries, caching and artifacts."""
