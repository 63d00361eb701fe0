"""Errors that cross layers."""


class SentinelError(Exception):
    """A problem that the user can fix. The command line prints its message as one line."""

    def __init__(self, *args: object, flags: str = "") -> None:
        """`flags` is advice that only the command line can follow. The console leaves it out."""
        super().__init__(*args)
        self.flags = flags

    @property
    def problem(self) -> str:
        return super().__str__()

    def __str__(self) -> str:
        return f"{self.problem}; {self.flags}" if self.flags else self.problem
