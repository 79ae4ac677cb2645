"""The scheduler, the rules of the graph and the virtual clock."""
