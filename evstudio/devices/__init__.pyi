from .capture import Capture as Capture
from .naming import next_take_path as next_take_path
from .single_take import record as record
from .takes import Take as Take
