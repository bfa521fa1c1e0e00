// A binding with conventions that are easy to read in two ways. Each function that gives a number
// prints it too, so that a test can see what any host has passed.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

struct EchoBox;
struct EchoOptions {
  uint32_t size;
  uint32_t size_again;
  int64_t later;
};

int32_t ec_three();
EchoBox* ec_box_new(int64_t rank);
EchoBox* ec_box_of_bytes(const int32_t* values, size_t bytes);
void ec_box_free(EchoBox* box);
int64_t ec_box_rank(EchoBox* box);

int64_t ec_sum_bytes(const int32_t* values, size_t bytes);
int64_t ec_sum_typed(const void* data, size_t bytes, int dtype);
int64_t ec_fill_typed(void* data, size_t bytes, int dtype);
int64_t ec_sum_by_code(const int32_t* values, int width);
int64_t ec_narrow_count(const int64_t* values, int8_t bytes);
int64_t ec_chain(int64_t twice, int64_t count, const int32_t* values, int8_t less);
int64_t ec_optional_product(const int64_t* const* sizes, int rank, int64_t product);
int64_t ec_product_by_rank(int64_t product, const int64_t* sizes, EchoBox* box);
int64_t ec_configure(const EchoOptions* options);
int64_t ec_ask(int64_t (*answer)());
int64_t ec_boxes_by_code(EchoBox* const* boxes, int width);
int64_t ec_boxes_by_dtype(EchoBox* const* boxes, int dtype);
}
