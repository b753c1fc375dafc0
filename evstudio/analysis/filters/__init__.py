"""Filters: one function each, `Filters` for a chain of them, and objects for streams."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
