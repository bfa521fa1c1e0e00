#include "regress/hosts/echo.h"

#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <numeric>

struct EchoBox {
  int64_t rank;
};

namespace {

int64_t echo(int64_t number) {
  std::printf("%" PRId64 "\n", number);
  return number;
}

template <typename T>
int64_t echo_sum(const void* data, size_t bytes) {
  const auto* first = static_cast<const T*>(data);
  return echo(std::accumulate(first, first + (bytes / sizeof(T)), int64_t{0}));
}

}  // namespace

int32_t ec_three() { return 3; }
EchoBox* ec_box_new(int64_t rank) { return new EchoBox{rank}; }
EchoBox* ec_box_of_bytes(const int32_t* /*values*/, size_t bytes) { return ec_box_new(bytes); }
void ec_box_free(EchoBox* box) { delete box; }
int64_t ec_box_rank(EchoBox* box) { return box->rank; }

int64_t ec_sum_bytes(const int32_t* values, size_t bytes) {
  return echo_sum<int32_t>(values, bytes);
}
int64_t ec_sum_typed(const void* data, size_t bytes, int dtype) {
  return dtype == 1 ? echo_sum<int64_t>(data, bytes) : echo_sum<int16_t>(data, bytes);
}
int64_t ec_fill_typed(void* data, size_t bytes, int /*dtype*/) {
  std::memset(data, 1, bytes);
  return echo(bytes);
}
int64_t ec_sum_by_code(const int32_t* values, int width) {
  return echo_sum<int32_t>(values, width * sizeof *values);
}
int64_t ec_narrow_count(const int64_t* /*values*/, int8_t bytes) { return echo(bytes); }
int64_t ec_chain(int64_t twice, int64_t count, const int32_t* /*values*/, int8_t /*less*/) {
  return echo((100 * twice) + count);
}
int64_t ec_optional_product(const int64_t* const* /*sizes*/, int /*rank*/, int64_t product) {
  return echo(product);
}
int64_t ec_product_by_rank(int64_t product, const int64_t* /*sizes*/, EchoBox* /*box*/) {
  return echo(product);
}
int64_t ec_configure(const EchoOptions* options) {
  return echo((100 * options->size) + options->size_again);
}
int64_t ec_ask(int64_t (*answer)()) { return echo(answer()); }
int64_t ec_boxes_by_code(EchoBox* const* /*boxes*/, int width) { return echo(width); }
int64_t ec_boxes_by_dtype(EchoBox* const* /*boxes*/, int dtype) { return echo(dtype); }
