"""The update rules, one a file. `mnistreg.method_traits` lists them.

A method's file has its rule in plain NumPy, as a function of the method's name and in the form of
a user's own rule, and the class `Compiled`, which takes the same steps fast.
"""
