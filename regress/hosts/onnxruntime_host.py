"""A host that looks ONNX Runtime up, and leaks one value. Usage: onnxruntime_host.py LIBRARY"""

import sys
from ctypes import CDLL, CFUNCTYPE, POINTER, byref, c_int, c_int64, c_size_t, c_void_p

API_VERSION = 24
FLOAT32 = 1
# Slots of OrtApi.
GET_ALLOCATOR = 78
CREATE_TENSOR = 48

library: CDLL = CDLL(sys.argv[1])
library.OrtGetApiBase.restype = POINTER(c_void_p)
api = CFUNCTYPE(POINTER(c_void_p), c_int)(library.OrtGetApiBase()[0])(API_VERSION)
get_allocator = CFUNCTYPE(c_void_p, c_void_p)(api[GET_ALLOCATOR])
create_tensor = CFUNCTYPE(c_void_p, c_void_p, c_void_p, c_size_t, c_int, c_void_p)(
    api[CREATE_TENSOR]
)

allocator = c_void_p()
get_allocator(byref(allocator))
create_tensor(allocator, byref(c_int64(250)), 1, FLOAT32, byref(c_void_p()))
