"""`${…}` expressions and conditions: their trees, their parser and their meaning."""
