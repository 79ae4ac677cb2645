"""The search over every run of a workflow. `exploration.Exploration` is the way in."""
