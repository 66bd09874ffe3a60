"""Decisions across pages, with no disk, network or clock."""
