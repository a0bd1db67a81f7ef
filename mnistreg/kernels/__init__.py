"""These kernels compute what `mnistreg.model` does, in compiled code.

They hold W and b as one array `theta` of shape (n_features + 1, width). It has a row for each
feature, then one for the bias. It has a column for each class, and is padded with zeros to a whole
number of SIMD vectors. `layout` says how several runs can share one theta.
"""
