from .display import Display as Display
from .picture import Picture as Picture
from .picture import draw as draw
from .reconstruction import colour_preview as colour_preview
