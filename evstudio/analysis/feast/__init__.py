"""FEAST: neurons that learn the patterns around events, without labels (El Arja 4.4.4)."""

from evstudio.analysis.feast.network import Feast
from evstudio.analysis.feast.surface import TimeSurface

__all__ = ["Feast", "TimeSurface"]
