"""A Python host of slab.h that leaks. Usage: slab_host.py LIBRARY"""

import ctypes
import sys

library: ctypes.CDLL = ctypes.CDLL(sys.argv[1])
library.slab_new.argtypes = [ctypes.c_int64]
library.slab_new.restype = ctypes.c_void_p


class Slab:
    def __init__(self, size: int) -> None:
        self.handle: int = library.slab_new(size)


def train() -> None:
    for _ in range(3):
        Slab(10)  # small
        Slab(2000)  # large


train()
