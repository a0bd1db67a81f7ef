"""This package has a file for each method that `mnistreg.method_traits` lists.

The file has the method's rule in plain NumPy, as a function that is named after the method and has
the form of a user's own rule. It also has the class `Compiled`, which takes the same steps fast.
"""
