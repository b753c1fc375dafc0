"""Events, sensors, file formats, labels and datasets."""
