"""This package turns `report.toml` and `--set` into planned runs."""
