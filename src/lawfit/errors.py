"""The one error that a user's mistake raises."""


class InputError(ValueError):
    """The data, formula or options cannot be used. The message names the cause and a remedy."""
