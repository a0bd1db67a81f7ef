"""Reads report.toml, and plans the runs that it asks for."""
