"""The Characterize workspace."""
