"""Names for the kinds of array that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Precision: TypeAlias = type[np.floating[Any]]
Arrays: TypeAlias = dict[str, NDArray[Any]]
