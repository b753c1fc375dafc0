"""`python -m evstudio`."""

from evstudio.app.cli import main

main()
