// One function or more for each convention that a profile can state. Each reports what it was
// given, so that tests can see that it arrived.
#pragma once

#include <cstddef>
#include <cstdint>

#define _In_reads_(count)  // NOLINT(bugprone-reserved-identifier)

extern "C" {

struct cv_box;
struct cv_part;
struct cv_point {
  double x;
  int8_t tag;
};
struct cv_config {
  uint32_t size;
  const int32_t* values;
  int32_t count;
  const char* label;
};
enum cv_mode : int8_t { CV_FAST = -3, CV_SLOW = 7 };

struct CvTable {
  int64_t (*unused)();
  int64_t (*Negate)(int64_t number);
};
struct CvBase {
  const CvTable* (*Select)(uint32_t version);
};
const CvBase* cv_base();

void cv_start();
bool cv_has_started();
// Sticky until it is cleared.
const char* cv_error();
void cv_clear();
void cv_fail();

cv_box* cv_box_new(int64_t rank);
cv_box* cv_box_copy(cv_box* box);
void cv_box_free(cv_box* box);
int64_t cv_box_rank(void* box);
int64_t cv_box_item(cv_box* box, int64_t index);
int64_t cv_box_consume(cv_box* box);
void cv_box_attach(cv_box* box, cv_box* other);
cv_part* cv_box_part(cv_box* box);
cv_part* cv_part_new(cv_box* box);
int64_t cv_part_rank(cv_part* part);
void cv_part_free(cv_part* part);

int64_t cv_sum_before(int32_t count, const int16_t* values);
double cv_dot(const float* left, const double* right, size_t count);
int64_t cv_sum_annotated(size_t total, _In_reads_(total) const int64_t* values);
int64_t cv_sum_three(const uint8_t* values);
int64_t cv_sum_by_rank(cv_box* box, const int64_t* values);
int64_t cv_byte_count(const int32_t* values, size_t bytes);
int64_t cv_count_strings(const char* const* strings);
int64_t cv_last_byte(const char* text, int length);
double cv_last_element(const void* data, const int64_t* sizes, int rank, int dtype, int item_size);

int64_t cv_optional(const int64_t* value);
int64_t cv_optional_array(const int64_t* const* values, int64_t count);
int64_t cv_count_present(const double* const* values, int64_t count);
int64_t cv_codes(cv_mode mode, int8_t layout, int flag);
int32_t cv_layout_sparse();
double cv_point_sum(cv_point point);
int64_t cv_configure(const cv_config* config);

void cv_fill_slots(cv_box** slots);
cv_box** cv_terminated_boxes(int8_t count);
void cv_squares(int64_t** values, size_t* count);
char* cv_name(cv_box* allocator);
void cv_allocator_free(cv_box* allocator, void* memory);
int64_t cv_visit(int64_t (*visit)(const char* name, cv_box* box), void* context);
int64_t cv_ask(cv_box* (*make)());
int64_t cv_file_size(const char* path);
int64_t cv_content_size(const void* content, size_t size);

void cv_unexplained(double* mystery);
void cv_variadic(const char* format, ...);
void cv_declared_only();

}  // extern "C"
