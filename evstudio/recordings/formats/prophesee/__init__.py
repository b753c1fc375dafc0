"""Prophesee's files: a text header, then the sensor's own words (`.raw`) or 8-byte events."""
