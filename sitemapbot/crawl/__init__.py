"""The breadth-first order, the frontier, and resuming."""
