"""The scorer in the caller's own process and thread, for the Python API.

A library's host owns the processes, the signals and the event loop, so there is no worker here.
"""

import ctypes
import logging
import os
import threading
from collections.abc import Sequence

from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import Assessment, FieldRules
from sentinel.domain.verdict import Reason
from sentinel.models.backlog import ScorerError
from sentinel.models.load import load_models
from sentinel.models.options import ModelOptions
from sentinel.models.worker import describe_failure
from sentinel.scoring import assess
from sentinel.scoring.models import Models

_loaded: dict[ModelOptions, Models] = {}
_lock = threading.RLock()
"""The models serve one thread at a time. A fork waits its turn, so its child finds them idle."""


def assess_here(
    options: ModelOptions, question: Question, answers: Sequence[Answer], rules: FieldRules
) -> Assessment:
    """Raises `SentinelError` if the models cannot be loaded, and `ScorerError` if scoring fails."""
    with _lock:
        if options.preset != "fast" and options not in _loaded:
            _loaded[options] = load_models(options)
        try:
            return assess(question, answers, rules, _loaded.get(options))
        except Exception as error:
            cause = describe_failure(error)
    # Not structlog, which writes to standard output unless the host has set it up.
    logging.getLogger("sentinel").error("The scorer failed: %s", cause)
    raise ScorerError(Reason.SCORER_ERROR, cause)


def _in_forked_child() -> None:
    """It can share its parent's weights, but not connections, a pool of threads or a GPU."""
    for options in list(_loaded):
        if options.remote or options.threads > 1 or options.device != "cpu":
            # Never freed, even at exit: ONNX Runtime would wait for threads that are not here.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(_loaded.pop(options)))
    _lock.release()


os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_in_forked_child
)
