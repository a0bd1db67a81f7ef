"""This package computes the studies, which each go beyond a single run."""
