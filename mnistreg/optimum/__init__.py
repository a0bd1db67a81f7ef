"""This package finds and certifies the optimum, or proves that there is none."""
