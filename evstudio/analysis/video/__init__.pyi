from .export import export_picture as export_picture
from .export import export_video as export_video
from .flat import FlatView as FlatView
from .settings import Video as Video
