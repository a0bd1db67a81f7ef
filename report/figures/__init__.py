"""This package makes the figures.

`curves` turns runs, and `rows` a table, into lines of points with bands. From those, `charts` makes
a chart of `shapes`. `draw` turns each shape into SVG, and the `gallery` makes the files and HTML.
"""
