"""Formulas, from the way they are typed to MathML. math-core parses them; these files do the rest."""
