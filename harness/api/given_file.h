#pragma once

#include <memory>
#include <string>

namespace bindsan {

// A model or other data of the user's. It is read once, and a binding only ever gets copies.
struct GivenFile {
  std::string name;         // Without its folder.
  std::string stored_name;  // With a hash of the bytes in front, so it never means other ones.
  std::shared_ptr<const std::string> bytes;
};

}  // namespace bindsan
