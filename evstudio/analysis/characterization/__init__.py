"""Measures of a sensor, by colour channel and polarity (El Arja 3.5)."""

from evstudio.analysis.characterization.counting import PixelCounts, count_pixels
from evstudio.analysis.characterization.hot_pixels import find_hot
from evstudio.analysis.characterization.temporal_noise import Noise, noise

__all__ = ["Noise", "PixelCounts", "count_pixels", "find_hot", "noise"]
