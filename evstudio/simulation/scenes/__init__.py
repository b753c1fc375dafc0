"""What a virtual camera can watch. `table.py` lists the scenes that have a name."""
