from .engine import Engine as Engine
from .layers import Conv as Conv
from .layers import MaxPool as MaxPool
from .leaky import LeakyLayer as LeakyLayer
from .surface import Surface as Surface
