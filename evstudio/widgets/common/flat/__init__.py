"""The 2D view."""
