"""What `explore` reports with no test written. Each module has the rules and check of one topic."""
