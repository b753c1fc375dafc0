"""ROS recordings: three containers (`.bag`, `.mcap`, `.db3`) of the same few kinds of message."""
