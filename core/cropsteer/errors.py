class UserError(Exception):
    """A fault that the user can fix. The command prints its message, with no traceback."""
