"""Cameras behind one interface. A new kind is one module here and one line in `table.py`."""
