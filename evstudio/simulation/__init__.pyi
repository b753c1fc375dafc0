from .discs import write_sample as write_sample
