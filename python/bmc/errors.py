"""What can go wrong. Each message is the one that the bmc command would print, with keywords for flags."""


class Error(Exception):
    """The base of bmc's errors."""


class InputError(Error, ValueError):
    """A network, a table or a value is wrong."""


class UsageError(Error, ValueError):
    """Options contradict each other or are out of range."""


class NoAnswer(Error, RuntimeError):
    """The input is valid, but no trustworthy answer can be reached."""


class Note(UserWarning):
    """Something to know about a result, such as that it was sampled."""
