"""This package reads LaTeX formulas as a notebook does."""
