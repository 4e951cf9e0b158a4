"""Reading, checking and splitting a user's table."""
