"""The one family of exceptions. A message gives the cause and, where there is one, the next step."""


class SiftwellError(Exception):
    """The job could not be done. The command line exits with status 1."""


class InputError(SiftwellError, ValueError):
    """A wrong call, setting or input file. The command line exits with status 2."""


class ReadError(SiftwellError):
    """One page or file could not be read."""


class ModelError(SiftwellError):
    """A model could not be loaded or did not answer."""
