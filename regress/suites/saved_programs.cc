// Each program in regress/programs is one test of the correct specimen.
#include "regress/variants.h"

namespace bindsan {
namespace {

Binding correct_specimen({.library = variant_library("specimen", "correct"),
                          .profile = specimen_profile()});

BINDSAN_TEST_PROGRAMS(SavedPrograms, correct_specimen, binding_folder("programs"));

}  // namespace
}  // namespace bindsan
