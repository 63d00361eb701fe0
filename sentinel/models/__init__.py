"""The encoder and the NLI model, and the process that runs them.

    hub -> store -> convert, quantize     once: a name becomes an ONNX graph in the user's cache
    graph -> encoder, nli; remote         the models; `load` puts them behind one cache
    process <-messages-> worker           the proxy's handle, and the child that scores

Importing this package loads neither torch nor ONNX Runtime: the proxy's process needs neither.
"""

from sentinel.models.hub import fetch
from sentinel.models.load import load_models
from sentinel.models.options import ModelOptions

__all__ = ["ModelOptions", "fetch", "load_models"]
