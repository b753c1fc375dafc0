"""Events as images and tensors (Cannici 2.2.2). Images are indexed [..., y, x]."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
