#include "regress/conventions/conventions.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <numeric>

struct cv_part {  // NOLINT(readability-identifier-naming)
  const int64_t* rank;
};

struct cv_box {  // NOLINT(readability-identifier-naming)
  int64_t rank;
  cv_part part{&rank};
  const cv_box* attached = nullptr;
};

namespace {

bool has_started = false;
thread_local const char* error = nullptr;

template <typename T>
int64_t sum(const T* values, int64_t count) {
  return std::accumulate(values, values + count, int64_t{0});
}

}  // namespace

const CvBase* cv_base() {
  static const CvTable table = {[] { return int64_t{0}; }, [](int64_t number) { return -number; }};
  static const CvBase base = {[](uint32_t version) { return version == 2 ? &table : nullptr; }};
  return &base;
}

void cv_start() { has_started = true; }
bool cv_has_started() { return has_started; }
const char* cv_error() { return error; }
void cv_clear() { error = nullptr; }
void cv_fail() { error = "as asked"; }

cv_box* cv_box_new(int64_t rank) { return new cv_box{rank}; }
cv_box* cv_box_copy(cv_box* box) { return cv_box_new(box->rank); }
void cv_box_free(cv_box* box) { delete box; }

int64_t cv_box_rank(void* box) {
  const auto* typed = static_cast<cv_box*>(box);
  return typed->attached != nullptr ? typed->attached->rank : typed->rank;
}

int64_t cv_box_item(cv_box* box, int64_t index) { return box->rank - index; }
int64_t cv_box_consume(cv_box* box) { return std::unique_ptr<cv_box>(box)->rank; }
void cv_box_attach(cv_box* box, cv_box* other) { box->attached = other; }
cv_part* cv_box_part(cv_box* box) { return &box->part; }
cv_part* cv_part_new(cv_box* box) { return new cv_part{&box->rank}; }
int64_t cv_part_rank(cv_part* part) { return *part->rank; }

void cv_part_free(cv_part* part) {
  if (*part->rank >= 0) delete part;  // Looks at the box, which must therefore outlive it.
}

int64_t cv_sum_before(int32_t count, const int16_t* values) { return sum(values, count); }

double cv_dot(const float* left, const double* right, size_t count) {
  return std::inner_product(left, left + count, right, 0.0);
}

int64_t cv_sum_annotated(size_t total, const int64_t* values) {
  return sum(values, static_cast<int64_t>(total));
}
int64_t cv_sum_three(const uint8_t* values) { return sum(values, 3); }
int64_t cv_sum_by_rank(cv_box* box, const int64_t* values) { return sum(values, cv_box_rank(box)); }
int64_t cv_byte_count(const int32_t* /*values*/, size_t bytes) {
  return static_cast<int64_t>(bytes);
}

int64_t cv_count_strings(const char* const* strings) {
  int64_t count = 0;
  while (strings[count] != nullptr) ++count;
  return count;
}

int64_t cv_last_byte(const char* text, int length) { return length == 0 ? 0 : text[length - 1]; }

double cv_last_element(const void* data, const int64_t* sizes, int rank, int dtype, int item_size) {
  const int64_t count = std::accumulate(sizes, sizes + rank, int64_t{1}, std::multiplies());
  if (count == 0) return 0;
  const char* last = static_cast<const char*>(data) + ((count - 1) * item_size);
  return dtype == 1 ? *reinterpret_cast<const double*>(last)
                    : *reinterpret_cast<const int16_t*>(last);
}

int64_t cv_optional(const int64_t* value) { return value != nullptr ? *value : -1; }
int64_t cv_optional_array(const int64_t* const* values, int64_t count) {
  return values != nullptr ? sum(*values, count) : -1;
}
int64_t cv_count_present(const double* const* values, int64_t count) {
  return count - std::count(values, values + count, nullptr);
}
int64_t cv_codes(cv_mode mode, int8_t layout, int flag) {
  return (mode * 100) + (layout * 10) + flag;
}
int32_t cv_layout_sparse() { return 4; }
double cv_point_sum(cv_point point) { return point.x + point.tag; }

int64_t cv_configure(const cv_config* config) {
  const bool has_label = config->size == sizeof *config;
  return sum(config->values, config->count) +
         (has_label ? 100 * static_cast<int64_t>(std::strlen(config->label)) : 0);
}

void cv_fill_slots(cv_box** slots) {
  slots[0] = cv_box_new(1);
  slots[1] = cv_box_new(2);
}

cv_box** cv_terminated_boxes(int8_t count) {
  auto** boxes = static_cast<cv_box**>(std::calloc(count + 1, sizeof(cv_box*)));
  std::generate_n(boxes, count, [] { return cv_box_new(5); });
  return boxes;
}

void cv_squares(int64_t** values, size_t* count) {
  static int64_t squares[] = {1, 4, 9};
  *values = squares;
  *count = std::size(squares);
}

char* cv_name(cv_box* allocator) {
  return new char[2]{static_cast<char>('0' + allocator->rank), '\0'};
}

void cv_allocator_free(cv_box* allocator, void* memory) {
  if (*static_cast<char*>(memory) == '0' + allocator->rank) delete[] static_cast<char*>(memory);
}

int64_t cv_visit(int64_t (*visit)(const char* name, cv_box* box), void* /*context*/) {
  return visit("name", cv_box_new(3));
}
int64_t cv_ask(cv_box* (*make)()) { return cv_box_consume(make()); }

int64_t cv_file_size(const char* path) {
  std::error_code missing;
  return static_cast<int64_t>(std::filesystem::file_size(path, missing));
}

int64_t cv_content_size(const void* /*content*/, size_t size) { return static_cast<int64_t>(size); }
void cv_unexplained(double* mystery) { *mystery = 0; }
void cv_variadic(const char* /*format*/, ...) {}  // NOLINT(modernize-avoid-variadic-functions)
