"""File formats. Each is a module or folder here, and one line in `table.py`."""
