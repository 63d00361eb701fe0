"""Routes, the stopping rule, the verdict and the action that follows from it. All pure."""
