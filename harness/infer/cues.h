// What names and comments give away.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bindsan {

// The lower-case words of an identifier in any style: "NNTensor_getItem2" has nn, tensor, get
// and item2.
std::vector<std::string> words_of(std::string_view identifier);

// `words` and `phrases` are lists between commas.
bool has_word(std::string_view identifier, std::string_view words);
bool ends_with_word(std::string_view identifier, std::string_view words);

// A comment as lower-case running text, without its markers.
class Prose {
 public:
  explicit Prose(std::string_view comment);

  bool says(std::string_view phrases) const;
  // Whether it has the identifier as a whole word.
  bool names(std::string_view identifier) const;
  // The sentences, and the whole of any @param entry, that name the identifier.
  Prose about(std::string_view identifier) const;

 private:
  std::string text_;
};

// The comments at the top of a source file, which state the conventions of all of it.
std::string leading_comments(std::string_view source);

}  // namespace bindsan
