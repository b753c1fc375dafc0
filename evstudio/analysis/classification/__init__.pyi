from .model import Model as Model
from .model import Predictor as Predictor
from .recipe import Recipe as Recipe
from .training import train as train
