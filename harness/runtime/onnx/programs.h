// Writes the programs that load a model and run it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/support/random.h"

namespace bindsan::onnx {

struct Tensor {
  std::string name;
  int dtype = 0;
  std::vector<int64_t> shape;
  std::vector<double> elements = {1};  // They repeat to fill it.
};

// What to run a model with. The shapes of its outputs are guesses.
struct Signature {
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

// Saturates.
int64_t element_count(const std::vector<int64_t>& shape);

// As a program writes it.
std::string quoted(std::string_view bytes);

// Of any model. An extent that it leaves open gets a small one.
Signature signature_of(std::string_view model, Random& random);

// `file` is the model, as a program writes it. Every buffer has its exact size.
std::string program_for(std::string_view file, const Signature& signature, Random& random);

// For a new model of one operator, made from its schema.
std::string program_for_new_model(Random& random);

}  // namespace bindsan::onnx
