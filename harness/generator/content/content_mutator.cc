#include "harness/generator/content/content_mutator.h"

#include <algorithm>

#include "harness/api/given_files.h"
#include "harness/generator/content/containers.h"
#include "harness/program/file_value.h"

namespace bindsan {
namespace {

bool is_ascii(char c) { return static_cast<signed char>(c) > 0; }

size_t path_marks_in(std::string_view text) {
  size_t count = std::ranges::count(text, '/') + (text.starts_with('/') ? 1 : 0);
  for (size_t at = 0; (at = text.find("..", at)) != std::string_view::npos; ++at) ++count;
  return count;
}

// A host passes valid UTF-8 with no zero in it. And a string may be taken for a path, which must
// stay inside the working folder.
bool mutate_text(std::string& text, const Clues& clues, Random& random) {
  const size_t path_marks = path_marks_in(text);
  do mutate_bytes(text, /*keeps_size=*/false, clues, random);
  while (random.percent(30));
  for (char& c : text) {
    if (!is_ascii(c)) c = std::max(static_cast<char>(c & 0x7f), ' ');
  }
  return path_marks_in(text) <= path_marks;
}

void mutate_binary(std::string& bytes, const Clues& clues, Random& random) {
  // To move what lies in a large container would change its index too, and all between them.
  const bool keeps_size = bytes.size() > kLargestInlineFile || random.percent(50);
  const MutateContent plain = [&](std::string& part) {
    mutate_bytes(part, keeps_size, clues, random);
  };
  const MutateContent structured = [&](std::string& part) {
    if (random.percent(15) || !mutate_protobuf(part, random, plain)) plain(part);
  };
  do {
    if (random.percent(10) || !mutate_zip(bytes, random, structured)) structured(bytes);
  } while (random.percent(30));
}

}  // namespace

bool is_content(const Type& type, const Value& value) {
  return value.tag == Value::Tag::File ||
         (value.tag == Value::Tag::Text && type.kind == Kind::String && type.values.empty());
}

void pass_file(const Api& api, Call& call, size_t param, Value file) {
  const std::vector<Param>& params = api.functions[call.function].params;
  const Expression& length = params[param].type.length.expression;
  if (length.op == Expression::Op::Param && params[length.value].source == Source::Program)
    call.args[length.value] = Value::of_int(std::ssize(file_bytes(api, file)));
  call.args[param] = std::move(file);
}

bool mutate_content(const Api& api, Call& call, size_t param, const Clues& clues, Random& random) {
  constexpr size_t kLongestString = kLargestInlineFile;
  Value& value = call.args[param];
  if (value.tag == Value::Tag::Text) {
    if (const std::string_view word = random.percent(15) ? clues.word(random) : ""; !word.empty()) {
      value.text = word;
      return path_marks_in(word) == 0;
    }
    return mutate_text(value.text, clues, random) && value.text.size() <= kLongestString;
  }
  std::string bytes = file_bytes(api, value);
  const bool is_string = api.functions[call.function].params[param].type.kind == Kind::String;
  // Text that is given as a path or as bytes may be damaged in any way, but seldom gets far then.
  if (bytes.find('\0') == std::string::npos &&
      (is_string || (random.percent(80) && std::ranges::all_of(bytes, is_ascii)))) {
    if (!mutate_text(bytes, clues, random)) return false;
  } else {
    mutate_binary(bytes, clues, random);
  }
  std::optional<Value> mutant = mutated_file(api, value, bytes);
  if (mutant) pass_file(api, call, param, std::move(*mutant));
  return mutant.has_value();
}

}  // namespace bindsan
