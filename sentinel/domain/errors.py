"""Errors that cross layers."""


class SentinelError(Exception):
    """A problem that the user can fix. The command line prints its message as one line."""
