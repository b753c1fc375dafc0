"""HDF5, which MATLAB 7.3 files are too."""
