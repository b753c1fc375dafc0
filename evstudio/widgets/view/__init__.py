"""The View workspace."""
