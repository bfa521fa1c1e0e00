// Turns plain structs into bytes and back. They are stored as CBOR arrays of their members, since
// text from headers and libraries need not be UTF-8, and keys would triple the size.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>
#include <string_view>

// The library's own support for optionals cannot read one back.
template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& value, const std::optional<T>& from) {
    value = from ? json(*from) : json();
  }
  static void from_json(const json& value, std::optional<T>& to) {
    if (!value.is_null()) to = value.get<T>();
  }
};

namespace bindsan {

template <typename... Members>
void unpack_members(const nlohmann::json& array, Members&... members) {
  size_t index = 0;
  (array.at(index++).get_to(members), ...);
}

template <typename... Members>
std::string pack(const Members&... members) {
  std::string bytes;
  nlohmann::json::to_cbor(nlohmann::json::array({nlohmann::json(members)...}), bytes);
  return bytes;
}

// Throws nlohmann::json::exception.
template <typename... Members>
void unpack(std::string_view bytes, Members&... members) {
  unpack_members(nlohmann::json::from_cbor(bytes), members...);
}

}  // namespace bindsan

// Use in namespace bindsan, with each member written as r.member.
// NOLINTBEGIN(bugprone-macro-parentheses): Record is a type.
#define BINDSAN_PACKED(Record, ...)                               \
  static void to_json(nlohmann::json& array, const Record& r) {   \
    array = nlohmann::json::array({__VA_ARGS__});                 \
  }                                                               \
  static void from_json(const nlohmann::json& array, Record& r) { \
    unpack_members(array, __VA_ARGS__);                           \
  }
// NOLINTEND(bugprone-macro-parentheses)
