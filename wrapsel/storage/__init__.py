"""Bytes under keys, on local disk or in S3."""
