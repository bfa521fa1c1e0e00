#include "harness/check/fixture.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

class Fortran : public HostTest {
 protected:
  void SetUp() override {
    declare(R"(typedef void* Thing;
               Thing nn_make(int rank, const int64_t* shape, bool is_big); void nn_free(Thing thing);
               void nn_Scale(Thing thing, double factor); int64_t nn_size(Thing thing, int64_t axis);
               void nn_get(Thing thing, int64_t* count, Thing* part); void nn_name(const char* name);
               void nn_fill(float* values);)");
  }
};

TEST_F(Fortran, AcceptsCorrectInterfacesAndComparesAllOfThem) {
  write("src/kinds.f90", R"(module kinds
  use, intrinsic :: iso_c_binding, only: wide => c_double
  integer, parameter :: wp = wide, ik = c_int64_t
end module
)");
  const CheckResult result = check_host("src/nn.F90", R"(MODULE nn
  use kinds
  type, bind(c) :: pair
    integer(c_int) :: rank
  end type pair
  abstract interface
    subroutine nn_visitor() bind(c)
    end subroutine
  end interface
  INTERFACE
    Function Make(Rank, Shape, & ! It's continued.
        ! And has a comment between.
        &Big) Result(Thing) BIND(C, NAME = "nn_&
        &make")
      import
      integer(kind=C_INT), VALUE, intent(in) :: rank
      integer(ik), dimension(rank), intent(in) :: shape
      logical(c_bool) big; value :: big
      type(c_ptr) :: thing
    EndFunction
    subroutine NN_FREE(thing) bind(c)
      type(c_ptr), value :: thing
    end
    pure integer(c_int64_t) function size(thing, axis) bind(c, name='nn_size')
      type(c_ptr), value :: thing
      integer*8, value :: axis
    end function size
    subroutine nn_hook() bind(c)
    end subroutine
    subroutine nn_plain(x)
    end subroutine
  END INTERFACE
contains
  subroutine nn_hook() bind(c)
  end subroutine
  subroutine apply(nn_callback)
    interface
      subroutine nn_callback() bind(c)
      end subroutine
      subroutine scale(thing, factor) bind(c, name="nn_Scale")
        type(c_ptr), value :: thing
        real(wp), value :: factor
      end subroutine
      subroutine nn_get(thing, count, part) bind(c)
        type(c_ptr), value :: thing
        integer(c_int64_t), intent(out) :: count
        type(c_ptr) :: part
      end subroutine
      subroutine nn_name(name) bind(c)
        character(kind=c_char, len=1) :: name(*)
      end subroutine
    end interface
  end subroutine
end module
)");
  EXPECT_THAT(summaries(result), IsEmpty());
  EXPECT_THAT(result.notes, IsEmpty());
  EXPECT_EQ(result.imports, 6);
}

constexpr std::string_view kWrong = R"(interface
  integer(c_int) function nn_make(rank, shape, &
      big) bind(c)
    integer(c_int) :: rank, shape(*)
    logical, value :: big
  end function
  subroutine nn_free(thing) bind(c)
    type(c_ptr), intent(in) :: thing
  end subroutine
  subroutine nn_Scale() bind(c)
  end subroutine
  subroutine nn_size(thing, axis) bind(c)
    type(c_ptr), value :: thing
    integer(c_int64_t) :: axis
  end subroutine
  subroutine nn_get(thing, count, part) bind(c)
    type(c_ptr), value :: thing, part
    integer(c_int64_t), value :: count
  end subroutine
  subroutine nn_name() bind(c)
  end subroutine
  subroutine nn_fill(values) bind(c)
    real(c_float) :: values(:)
  end subroutine
end interface
)";

TEST_F(Fortran, FindsEachMismatch) {
  const CheckResult result = check_host("nn.f90", kWrong);
  ASSERT_THAT(labels(result), ElementsAre("width-mismatch nn_make", "width-mismatch nn_make",
                                          "bool-size-mismatch nn_make",
                                          "return-type-mismatch nn_make", "width-mismatch nn_free",
                                          "missing-symbol nn_scale", "width-mismatch nn_size",
                                          "return-type-mismatch nn_size", "width-mismatch nn_get",
                                          "arity-mismatch nn_name", "width-mismatch nn_fill"));
  EXPECT_EQ(
      result.findings[4].summary,
      "'thing' is type(c_ptr) (by reference) in the host, and Thing (by value) in the header");
  EXPECT_EQ(result.findings[4].line, 7);
  EXPECT_THAT(result.findings[10].summary, HasSubstr("points to an array descriptor"));
  expect_same_from_windows("nn.f90", kWrong);
}

TEST_F(Fortran, GoesOnAfterAHeadingThatItCannotRead) {
  declare("void nn_wrap(void* data); void nn_count(int64_t count);");
  const CheckResult result = check_host("nn.F90", R"(interface
  EXPORTED subroutine nn_first() bind(c)
  end subroutine
  subroutine nn_wrap(data) bind(c)
    type(c_ptr) :: data
  end subroutine
  subroutine nn_count(count) bind(c)
    integer(c_int64_t), intent(out) :: count
  end subroutine
end interface
)");
  EXPECT_THAT(labels(result), ElementsAre("width-mismatch nn_count"));
  EXPECT_THAT(result.notes,
              ElementsAre(EndsWith("nn.F90:2."), EndsWith("may lack `value`: nn_wrap.")));
}

TEST_F(Fortran, ReadsFixedForm) {
  EXPECT_THAT(summaries(check_host("nn.f", R"(
      INTERFACE
C     SUBROUTINE NN_GONE() BIND(C)
      SUBROUTINE NN_FILL(VALUES)
     !  BIND(C)
      DOUBLE PRECISION VALUES(*)
      END SUBROUTINE
      END INTERFACE
)")),
              ElementsAre(HasSubstr(
                  "double precision, dimension(*) (points to 8 bytes of floating point)")));
}

TEST_F(Fortran, SaysWhatItCouldNotCompare) {
  const CheckResult result = check_host("nn.F90", R"(interface
  subroutine scale(thing, factor) bind(c, name="nn_Scale")
    type(c_ptr), value :: thing
#ifdef SINGLE
    real(c_float), value :: factor
#else
    real(c_double), value :: factor
#endif
  end subroutine
  subroutine nn_fill(values) bind(c)
    real(elsewhere) :: values(*)
  end subroutine
  subroutine free(thing) bind(c, name=prefix // "free")
  end subroutine
#ifdef CUDA
  subroutine nn_cuda() bind(c)
  end subroutine
#endif
  subroutine mpi_start() bind(c)
  end subroutine
end interface
procedure(shape), bind(c, name="nn_name") :: name
)");
  EXPECT_THAT(summaries(result), IsEmpty());
  const std::string file = folder_ / "nn.F90";
  EXPECT_THAT(
      result.notes,
      ElementsAre(EndsWith("does not export: nn_cuda."), EndsWith("another library: mpi_start."),
                  EndsWith("read: " + file + ":13, " + file + ":22."),
                  EndsWith("compared: nn_Scale."), EndsWith("compared: nn_fill.")));
}

}  // namespace
}  // namespace bindsan
