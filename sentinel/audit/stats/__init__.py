"""From a value for each case to a figure: an estimate, an interval and, for a contrast, a test."""

from sentinel.audit.stats.figures import contrast, level, lowest, mean_difference, statistic

__all__ = ["contrast", "level", "lowest", "mean_difference", "statistic"]
