"""This package turns a table of any format into examples.

`text` and `excel` give rows of cells, in which `grid` finds the header; `frames` and `weka` know
theirs already. Each makes a `Table`. `columns` gives each of its columns a role, `values` parses
the cells, and `examples` picks the usable rows and makes features of them.
"""
