"""AEDAT 4, the container of iniVation's DV: a header, packets, and an index at the end.

A packet is its stream's number and its size (int32 each), then one compressed flatbuffer.
"""
