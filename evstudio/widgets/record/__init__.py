"""The Record workspace."""
