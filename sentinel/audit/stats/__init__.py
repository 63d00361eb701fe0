"""From a value for each case to a figure: an estimate, an interval and, for a contrast, a test."""

from sentinel.audit.stats.figures import Estimate, contrast, level, lowest, statistic

__all__ = ["Estimate", "contrast", "level", "lowest", "statistic"]
