"""Start-up, the main window, its actions and settings, and the command line."""
