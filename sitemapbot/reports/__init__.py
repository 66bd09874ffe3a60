"""What a run tells its user: data first, then words."""
