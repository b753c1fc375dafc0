"""Errors that users can mend, as opposed to faults in the program."""

from pydantic import ValidationError


class InputError(ValueError):
    """Bad input. The message is one sentence or two for the user, and names the cause."""


EXPECTED = (InputError, OSError, ValidationError)
"""Errors that are shown as a message, with no traceback."""


def explain(error: BaseException) -> str:
    """One line that tells the user what went wrong."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        field = ".".join(str(part) for part in first["loc"])
        reason = first["msg"].removeprefix("Value error, ")
        return f"{field}: {reason}" if field else reason
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(str(error).splitlines()) or type(error).__name__
