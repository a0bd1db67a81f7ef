"""One path from a table to examples, whatever held the table.

`text` and `excel` give rows of cells, in which `grid` finds the header; `frames` and `weka` have
theirs already. `columns` gives each column of the `Table` a role, `rows` reads the rows that can be
used, and `examples` makes features of them.
"""
