"""This package describes jobs, caches their results, and runs them here or on a cluster."""
