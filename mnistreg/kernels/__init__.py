"""The compiled twin of `mnistreg.model`.

Kernels hold W and b as one array `theta` of shape (n_features + 1, width): a row for each pixel,
the bias last, and a column for each class, padded with zeros to a whole number of vectors. Runs
that take the same batches can share a theta, side by side; see `columns`.
"""
