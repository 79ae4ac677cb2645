"""The scheduler, the rules of the graph, the virtual clock, and their requests and events."""
