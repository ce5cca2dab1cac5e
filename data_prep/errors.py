"""The one exception for mistakes that a user can fix."""


class UserError(Exception):
    """Its message is one line that names the cause and the fix; commands show no traceback."""
