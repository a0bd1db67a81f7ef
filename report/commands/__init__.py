"""This package has the command line, and a module for each command."""
