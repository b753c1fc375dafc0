from .counting import event_counts as event_counts
from .surfaces import latest_events as latest_events
from .surfaces import time_surface as time_surface
