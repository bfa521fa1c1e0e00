// What names and comments give away.
#pragma once

#include <cstdint>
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

// The dtype that an enumerator stands for, or nothing.
std::string dtype_named(const std::string& enumerator);

// A comment as lower-case running text, without its markers.
class Prose {
 public:
  explicit Prose(std::string_view comment);

  bool says(std::string_view phrases) const;
  // Whether it has the identifier as a whole word.
  bool names(std::string_view identifier) const;
  // The sentences, and the whole of any @param entry, that name the identifier.
  Prose about(std::string_view identifier) const;
  // The @param entry of a parameter, without its name.
  Prose entry_for(std::string_view parameter) const;
  // Whether Doxygen's [out] marks the parameter, and [in] does not.
  bool marks_as_output(std::string_view parameter) const;
  // Whether one of the phrases comes right after the identifier, or right before it.
  bool says_after(std::string_view identifier, std::string_view phrases) const;
  bool says_before(std::string_view phrases, std::string_view identifier) const;
  // Whether a sentence has one of the phrases, and nothing that denies it.
  bool affirms(std::string_view phrases) const;
  // The same, for a sentence that is about every object.
  bool affirms_of_all(std::string_view phrases) const;
  // The words that follow one of the phrases, to the end of that clause.
  std::vector<std::string> words_after(std::string_view phrases) const;

 private:
  std::vector<Prose> sentences() const;

  std::string text_;
};

// The comments at the top of a source file, which state the conventions of all of it.
std::string leading_comments(std::string_view source);

// The identifiers that a comment has between double quotes, as they are written.
std::vector<std::string> quoted_words(std::string_view comment);

struct Macro {
  std::string name;
  int64_t value = 0;
};

// Those that a source file defines as plain integers.
std::vector<Macro> integer_macros(std::string_view source);

}  // namespace bindsan
