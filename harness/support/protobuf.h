// The wire format of protocol buffers, for messages whose schema is not at hand.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bindsan::protobuf {

enum class Wire : uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

struct Field {
  uint64_t number = 0;
  Wire wire = Wire::Varint;
  uint64_t integer = 0;      // Of a varint.
  std::string_view content;  // Of any other.
  std::string_view encoded;  // All of it, with its key.
};

inline std::string varint(uint64_t number) {
  std::string bytes;
  for (; number > 0x7f; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

// Each gives one encoded field. Those of a message are joined with +.
inline std::string number(uint64_t field, uint64_t value) {
  return varint(field << 3) + varint(value);
}

inline std::string message(uint64_t field, std::string_view content) {
  return (varint((field << 3) | 2) + varint(content.size())).append(content);
}

inline std::optional<uint64_t> take_varint(std::string_view& rest) {
  uint64_t number = 0;
  for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest.front());
    rest.remove_prefix(1);
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  return std::nullopt;
}

// None if the bytes are no message. They point into `bytes`.
inline std::vector<Field> fields_of(std::string_view bytes) {
  std::vector<Field> fields;
  for (std::string_view rest = bytes; !rest.empty();) {
    const std::string_view start = rest;
    const uint64_t key = take_varint(rest).value_or(0);
    Field field{.number = key >> 3, .wire = static_cast<Wire>(key & 7)};
    std::optional<uint64_t> size;
    if (field.wire == Wire::Fixed64) size = 8;
    if (field.wire == Wire::Fixed32) size = 4;
    if (field.wire == Wire::Varint || field.wire == Wire::Delimited) size = take_varint(rest);
    if (size && field.wire == Wire::Varint) {
      field.integer = *size;
      size = 0;
    }
    if (field.number == 0 || !size || *size > rest.size()) return {};
    field.content = rest.substr(0, *size);
    rest.remove_prefix(*size);
    field.encoded = start.substr(0, start.size() - rest.size());
    fields.push_back(field);
  }
  return fields;
}

}  // namespace bindsan::protobuf
