"""Sentinel: a proxy that measures whether an LLM agrees with itself.

The public interface is the command, its settings, the HTTP routes and the metrics. In Python it
is what `__all__` lists; every submodule is internal and may change in any release.
"""

__all__ = ["__version__"]

__version__ = "0.1.0"
