"""An audit's run: from flags and settings to a job, its calls, and its published report."""
