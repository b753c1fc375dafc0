"""AEDAT 1 to 3, the formats of jAER and cAER: lines of text that begin with #, then the data."""
