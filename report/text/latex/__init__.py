"""Formulas, from the way they are typed to MathML. math-core parses their mathematics."""
