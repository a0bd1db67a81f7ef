"""This package reads data sets: MNIST, and users' own files, folders, data frames and arrays.

`sources` picks a reader, which finds the examples and the labels. `assemble` then checks them and
makes a `Dataset`, in the same way for every reader.
"""

from mnistreg.data.dataset import Dataset, Doubt
from mnistreg.data.errors import DataError, DataWarning
from mnistreg.data.sources import files, load

__all__ = ["DataError", "DataWarning", "Dataset", "Doubt", "files", "load"]
