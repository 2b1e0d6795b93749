class Error(Exception):
    """A failure of a pipeline, its data or its device.

    Attributes:
        reason: why the run ended, such as "invalid_pipeline" or "bad_sample".
        retryable: whether starting again, unchanged, can help.
        sample: the "key", "class", "step" and "detail" of the bad sample, if one is the cause.
    """

    __module__ = "stoker"

    def __init__(self, message: str, reason: str, retryable: bool = False, sample: dict[str, str] | None = None):
        super().__init__(message, reason, retryable, sample)  # so that it can be pickled
        self.reason = reason
        self.retryable = retryable
        self.sample = sample

    def __str__(self) -> str:
        return f"{self.reason}: {self.args[0]}"
