class UserError(Exception):
    """Input that cannot be used. The message is for the user, and names the cause and the remedy."""
