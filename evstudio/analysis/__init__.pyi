from . import palette as palette
