"""This package measures the accuracy, the distances and the objective along a run."""
