"""The one error that users are meant to see."""


class UsageError(Exception):
    """dagcheck could not run. The message names the cause, and the exit status is 2."""
