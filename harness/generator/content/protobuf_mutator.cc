#include "harness/generator/content/byte_mutator.h"
#include "harness/generator/content/containers.h"
#include "harness/support/protobuf.h"

namespace bindsan {
namespace {

using protobuf::Field;
using protobuf::Wire;

constexpr int kDeepest = 32;

// A long field holds more to change than a short one does, but weights must not get every turn.
const Field& choose(const std::vector<Field>& fields, Random& random) {
  constexpr size_t kLong = 64;
  const Field* chosen = &random.pick(fields);
  for (int draws = 0; draws < 3 && random.below(kLong) > chosen->encoded.size(); ++draws) {
    if (const Field& other = random.pick(fields); other.encoded.size() > chosen->encoded.size())
      chosen = &other;
  }
  return *chosen;
}

bool mutate_message(std::string& bytes, Random& random, const MutateContent& mutate_string,
                    int depth) {
  const std::vector<Field> fields = protobuf::fields_of(bytes);
  if (fields.empty() || depth == kDeepest) return false;
  const Field& field = choose(fields, random);
  std::string changed;
  if (random.percent(8)) {
    if (random.percent(50)) changed.append(field.encoded).append(random.pick(fields).encoded);
  } else if (field.wire == Wire::Varint) {
    changed = protobuf::number(field.number, edge_integer(field.integer, random));
  } else if (field.wire == Wire::Delimited) {
    std::string content(field.content);
    if (random.percent(3) || !mutate_message(content, random, mutate_string, depth + 1))
      mutate_string(content);
    changed = protobuf::message(field.number, content);
  } else {
    changed = field.encoded;
    changed[changed.size() - 1 - random.below(field.content.size())] =
        static_cast<char>(edge_integer(0x7f, random));
  }
  bytes.replace(field.encoded.data() - bytes.data(), field.encoded.size(), changed);
  return true;
}

}  // namespace

bool mutate_protobuf(std::string& bytes, Random& random, const MutateContent& mutate_string) {
  return mutate_message(bytes, random, mutate_string, 0);
}

}  // namespace bindsan
