"""The workspaces and the parts that they share."""
