"""The state and the widgets that all workspaces share."""
