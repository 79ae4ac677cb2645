"""What a workflow means, worked out once for checks and editors. It never raises on bad input."""
