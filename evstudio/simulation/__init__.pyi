from .discs import write_sample as write_sample
from .pixel_model import PixelModel as PixelModel
from .sensor_model import SensorModel as SensorModel
