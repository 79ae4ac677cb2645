"""What a workflow says of itself in words, against what it is set to do."""
