#include "harness/watch/user_frame.h"

#include <algorithm>
#include <cctype>

#include "harness/support/files.h"
#include "harness/support/text.h"

namespace bindsan::watch {
namespace {

// In lower case: "OrtValue_t" has ort, value and t.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  unsigned char before = ' ';
  for (const unsigned char c : name) {
    const bool starts_word =
        std::isalnum(before) == 0 || (std::isupper(c) != 0 && std::islower(before) != 0);
    if (std::isalnum(c) != 0 && starts_word) words.emplace_back();
    if (std::isalnum(c) != 0) words.back() += static_cast<char>(std::tolower(c));
    before = c;
  }
  return words;
}

// Rust's "<Type as Trait>::method" goes by its type.
std::string name_of(const Frame& frame) {
  const std::string& symbol = frame.symbol;
  if (!symbol.starts_with('<') || symbol.find(">::") == std::string::npos)
    return short_symbol(symbol);
  return short_symbol(symbol.substr(1, std::min(symbol.find(" as "), symbol.find(">::")) - 1)) +
         symbol.substr(symbol.rfind(">::") + 1);
}

// An assembly, a Python file, a shared library or a crate.
std::string package_of(const Frame& frame) {
  if (!frame.file.ends_with(".rs")) return frame.module;
  const std::string name = name_of(frame);
  return name.substr(0, name.find("::"));
}

bool has_own_source(const Frame& frame) {
  static const std::vector<std::string> installed = {
      "/rustc/",         "/rustlib/",     "/.cargo/",      "/lib/python3",
      "/site-packages/", "/usr/include/", "/pkg/mod/",     "/src/runtime/",
      "_cgo_gotypes.go", ".cgo2.c",       "cgo-gcc-prolog"};
  return frame.line != 0 && !mentions_any(frame.file, installed);
}

// Keeps the frames that pass, unless none does.
template <typename Predicate>
void prefer(std::vector<Frame>& frames, const Predicate& passes) {
  if (std::ranges::any_of(frames, passes)) std::erase_if(frames, std::not_fn(passes));
}

}  // namespace

std::string scope_of(const Frame& frame) {
  const std::string name = name_of(frame);
  // gfortran's "__module_MOD_procedure"
  for (const char* separator : {"_MOD_", "::", "."}) {
    if (const size_t end = name.rfind(separator); end != std::string::npos)
      return name.substr(0, end);
  }
  return "";
}

UserFrames::UserFrames(const std::string& library, std::span<const HandleType> handles) {
  std::string name = fs::path(library).filename();
  while (lower_case(name).starts_with("lib")) name.erase(0, std::string_view("lib").size());
  library_ = lower_case(name.substr(0, name.find('.')));
  for (const HandleType& handle : handles) {
    std::vector<std::string> words = words_of(handle.name);
    while (!words.empty() && (words.back() == "t" || words.back() == "handle")) words.pop_back();
    if (!words.empty()) type_words_.insert(words.back());
  }
}

void UserFrames::note_release_by(const Frame& frame) {
  static const std::vector<std::string> destructors = {
      "::~",    "::Dispose", "::Finalize", "::ReleaseHandle",
      "::drop", ".__del__",  ".close",     ".Close"};
  if (mentions_any(name_of(frame), destructors)) releasing_scopes_.insert(scope_of(frame));
}

bool UserFrames::is_wrapper_scope(const std::string& scope) const {
  const std::vector<std::string> words = words_of(scope);
  return !words.empty() && (releasing_scopes_.contains(scope) || words.front() == library_ ||
                            type_words_.contains(words.back()));
}

Frame UserFrames::find(std::span<const Frame> frames) const {
  if (frames.empty()) return {};
  const std::string wrapper = package_of(frames.front());
  std::vector<Frame> candidates(frames.begin(), frames.end());
  prefer(candidates, has_own_source);
  // A package may have lines of sources that only its makers have.
  prefer(candidates, [](const Frame& frame) {
    std::error_code ignored;
    return fs::exists(frame.file, ignored);
  });
  prefer(candidates, [&](const Frame& frame) { return package_of(frame) != wrapper; });
  if (package_of(candidates.front()) != wrapper) return candidates.front();
  const auto user = std::ranges::find_if(
      candidates, [&](const Frame& frame) { return !is_wrapper_scope(scope_of(frame)); });
  return user != candidates.end() ? *user : candidates.front();
}

}  // namespace bindsan::watch
