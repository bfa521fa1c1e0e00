"""A Python host of the specimen. Usage: ctypes_host.py LIBRARY correct|disposes_twice"""

import ctypes
import gc
import sys
import threading

specimen: ctypes.CDLL = ctypes.CDLL(sys.argv[1])
specimen.sp_tensor_undefined.restype = ctypes.c_void_p
specimen.sp_tensor_release.argtypes = [ctypes.c_void_p]
specimen.sp_tensor_release.restype = None
forgets_disposal: bool = sys.argv[2] == "disposes_twice"


class Tensor:
    def __init__(self) -> None:
        self.handle: int | None = specimen.sp_tensor_undefined()

    def close(self) -> None:
        if self.handle is not None:
            specimen.sp_tensor_release(self.handle)
        if not forgets_disposal:
            self.handle = None

    def __del__(self) -> None:
        self.close()


def work(count: int) -> None:
    for _ in range(count):
        Tensor().close()
    gc.collect()


if forgets_disposal:
    work(1)
else:
    threads: list[threading.Thread] = [
        threading.Thread(target=work, args=(1000,)) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
