#include "harness/check/fixture.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

class Python : public HostTest {
 protected:
  void SetUp() override {
    declare(R"(typedef void (*Visitor)(int64_t index, double weight);
               void* nn_make(int rows, int columns, const float* data); void nn_free(void* thing);
               int nn_rank(void* thing); bool nn_empty(void* thing); const char* nn_version();
               void nn_size(void* thing, int64_t* size); void nn_visit(void* thing, Visitor visitor);
               void nn_name(const char* name);)");
  }
};

TEST_F(Python, AcceptsCorrectDeclarationsAndComparesAllOfThem) {
  const CheckResult result = check_host("nn.py", R"(
import ctypes as C
from ctypes import POINTER, c_int as Int
class Thing(C.c_void_p):
    pass
lib: C.CDLL = C.CDLL("libnn.so", mode=C.RTLD_GLOBAL)
Visitor = C.CFUNCTYPE(None, C.c_int64, C.c_double, use_errno=True)
lib.nn_make.argtypes = [Int] * 2 + [  # The data.
    C.c_float * 4]
lib.nn_make.restype = Thing
lib.nn_free.argtypes = (Thing,)
lib["nn_rank"].argtypes = [Thing]
f = lib.nn_empty
f.argtypes, f.restype = [Thing], C.c_bool
f = getattr(lib, "nn_" + "size")
f.argtypes = Thing, POINTER(C.c_int64)
f.restype = None
class Wrapper:
    def __init__(self):
        self.visit = lib.nn_visit
        self.visit.argtypes = [Thing, Visitor]
version = C.CFUNCTYPE(C.c_char_p)(("nn_version", lib))
)");
  EXPECT_THAT(summaries(result), IsEmpty());
  EXPECT_THAT(result.notes, IsEmpty());
  EXPECT_EQ(result.imports, 7);
}

constexpr std::string_view kWrongCtypes = R"(from ctypes import *
lib = cdll.LoadLibrary("libnn.so")
lib.nn_make.argtypes = [c_int, c_int, POINTER(c_double)]
lib.nn_free.argtypes = []
lib.nn_empty.argtypes = [c_void_p]
lib.nn_size.argtypes = [c_void_p, \
    POINTER(c_long)]
lib.nn_visit.argtypes = [c_void_p, CFUNCTYPE(c_int, c_int, c_double)]
lib.nn_name.argtypes = [c_wchar_p]
lib.nn_gone.restype = None
rank = CFUNCTYPE(c_double, c_void_p)(("nn_rank", lib))
)";

TEST_F(Python, FindsEachMismatch) {
  const CheckResult result = check_host("nn.py", kWrongCtypes);
  ASSERT_THAT(labels(result),
              ElementsAre("width-mismatch nn_make", "return-type-mismatch nn_make",
                          "arity-mismatch nn_free", "return-type-mismatch nn_empty",
                          "width-mismatch nn_size", "width-mismatch nn_visit",
                          "return-type-mismatch nn_visit", "width-mismatch nn_name",
                          "missing-symbol nn_gone", "return-type-mismatch nn_rank"));
  EXPECT_EQ(result.findings[1].summary,
            "the result is c_int, for want of a restype (4 bytes) in the host, and void* (8 bytes) "
            "in the header");
  EXPECT_THAT(result.findings[4].summary, EndsWith("(Windows)"));
  EXPECT_THAT(result.findings[5].summary, HasSubstr("in the callback 'visitor', 'index' is c_int"));
  EXPECT_THAT(result.findings[6].summary, HasSubstr("harmless"));
  EXPECT_EQ(result.findings[8].line, 10);
  expect_same_from_windows("nn.py", kWrongCtypes);
}

TEST_F(Python, FollowsALibraryAndItsTypesIntoOtherModules) {
  write("nn/_native.py", R"(import ctypes
Size = ctypes.c_int32
def _load():
    lib = ctypes.CDLL("libnn.so")
    lib.nn_version.restype = ctypes.c_char_p
    return lib
if BUILDING_DOCS:
    LIB = Mock()
else:
    LIB = _load()
libc = ctypes.CDLL(None)
libc.getpagesize.restype = ctypes.c_int
)");
  write("nn/sizes.py", R"(from ctypes import POINTER, c_void_p
from . import _native
_native.LIB.nn_size.argtypes = [c_void_p, POINTER(_native.Size)]
)");
  const CheckResult result = check_host("nn/calls.py", R"(from ._native import LIB
print(LIB.nn_version(), LIB.nn_make(1, 2, None))
)");
  EXPECT_THAT(labels(result),
              ElementsAre("return-type-mismatch nn_make", "width-mismatch nn_size"));
  EXPECT_THAT(result.notes,
              ElementsAre(EndsWith("another library: getpagesize."),
                          EndsWith("no parameter types that could be compared: nn_make.")));
}

TEST_F(Python, DoesNotMissWhatIsOptionalOrFromAnotherLibrary) {
  const CheckResult result = check_host("nn.py", R"(from ctypes import *
def load(name):
    return CDLL(name)
nn, other = load("libnn.so"), load("libother.so")
nn.nn_free.argtypes = [c_void_p]
other.start()
def newer():
    if not hasattr(nn, "nn_newer"):
        return
    nn.nn_newer()
)");
  EXPECT_THAT(labels(result), IsEmpty());
  EXPECT_THAT(result.notes, ElementsAre(EndsWith("does not export: nn_newer."),
                                        EndsWith("another library: start.")));
}

TEST_F(Python, AssumesNothingWhereOnlyARunWouldTell) {
  const CheckResult result = check_host("nn.py", R"(from ctypes import *
lib = CDLL("libnn.so")
for name, result in TABLE:
    getattr(lib, name).restype = result
lib.nn_make.argtypes = [c_int, *REST]
if WIDE:
    Size = c_int64
else:
    Size = c_int32
lib.nn_size.argtypes = [c_void_p, POINTER(Size)]
types = [c_void_p]
types.append(Visitor)
lib.nn_visit.argtypes = types
lib.nn_free.argtypes = []
lib.nn_free.argtypes += [c_void_p]
try:
    lib.nn_newer.argtypes = []
except AttributeError:
    pass
)");
  EXPECT_THAT(summaries(result), IsEmpty());
  EXPECT_THAT(result.notes,
              ElementsAre(EndsWith("does not export: nn_newer."), EndsWith("nn.py:4."),
                          EndsWith("compared: nn_free, nn_make, nn_visit."),
                          EndsWith("compared: nn_free, nn_make, nn_size, nn_visit."),
                          EndsWith("compared: nn_size.")));
}

TEST_F(Python, ReadsPastLargeTables) {
  std::string numbers;
  std::string names;
  for (int i = 0; i < 3'000; ++i) {
    numbers += "1234, 5678, ";
    names += "'some name',\n";
  }
  EXPECT_THAT(labels(check_host("nn.py", "a = [" + numbers + "]\nb = [" + names +
                                             "]\nlib.nn_free.argtypes = []\n")),
              ElementsAre("arity-mismatch nn_free"));
}

TEST_F(Python, SurvivesNamesThatGoRoundOrGrow) {
  std::string source =
      "from ctypes import *\ndef f():\n  return f()\nlib = f()\na = [c_int]\ns = 'x'\n";
  for (int i = 0; i < 100; ++i) source += "a = [a, a] + a * 200\ns = s + s\n";
  source += "lib.nn_free.argtypes = a\nlib[s].restype = None\n";
  EXPECT_EQ(check_host("nn.py", source).imports, 1);
}

}  // namespace
}  // namespace bindsan
