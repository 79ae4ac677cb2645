"""What derives from the models: the shape tree, validation, JSON Schema and the reference."""
