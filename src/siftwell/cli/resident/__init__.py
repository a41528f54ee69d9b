"""A process that stays between commands, so that imports, models and indexes are loaded once.

The command that the user starts is a small client. It hands over its arguments, environment, working directory and
standard streams, and waits for the exit status. Whatever goes wrong before that, the client runs the command itself.

Only Linux has the sockets and the /proc that this needs. Elsewhere only `command.py` is imported, and the other modules
assert so, which tells mypy too.
"""
