"""YAML text to nodes that know where they stand, read as npm `yaml` reads it."""
