"""The errors that laso raises on purpose. Each message is one line that names the cause."""


class LasoError(Exception):
    """The base of every error below."""


class DataError(LasoError, ValueError):
    """A file, sentence, label or feature that cannot be used as it is."""


class OptionError(LasoError, ValueError):
    """An option out of range, or options that do not go together."""


class ModelError(LasoError, ValueError):
    """A model file that is damaged, too new, or no model at all."""


class NotFittedError(LasoError, ValueError, AttributeError):
    """An estimator was used before `fit`."""


class SearchError(LasoError, RuntimeError):
    """A search that found no goal, or ran past its budget."""


class CompileError(LasoError, TypeError):
    """A method of a compiled problem that Numba cannot compile."""


class WorkerError(LasoError, RuntimeError):
    """A worker process that was killed, or a cluster that went away."""


class Terminated(KeyboardInterrupt):
    """SIGTERM reached the `laso` command, which stops as it does at Ctrl-C."""
