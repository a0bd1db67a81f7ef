"""This package fills in the chapters, and reads their Markdown and formulas."""
