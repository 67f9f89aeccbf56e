"""The one exception that users see."""


class HomeharkError(Exception):
    """Something a user can put right. Its text is one line that names the cause and holds no secret."""
