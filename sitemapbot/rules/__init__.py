"""Decisions as pure functions and values: no disk, network or clock."""
