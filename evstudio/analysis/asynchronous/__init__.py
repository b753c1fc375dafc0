"""Convolutional networks that are updated event by event (Cannici 3.3), without torch."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
