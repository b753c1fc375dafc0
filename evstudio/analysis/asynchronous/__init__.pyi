from .layers import Conv as Conv
from .layers import MaxPool as MaxPool
from .surface import Surface as Surface
