// What headers say, before any convention is applied.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bindsan {

struct CField;

struct CType {
  enum class Kind : uint8_t {
    Other,
    Void,
    Bool,
    Char,
    Int,
    Float,
    Pointer,
    Function,
    Record,
    // A parameter or result whose fields do not tell how it is passed, such as a packed struct.
    IrregularRecord,
  };

  Kind kind = Kind::Other;
  // As written, without qualifiers or spaces around stars: "int64_t*".
  std::string spelling;
  std::string written;  // With its qualifiers, as a declaration would need it.
  // Every name that the type goes by: its typedefs, outermost first, then its tag.
  std::vector<std::string> names;
  uint32_t size = 0;
  bool is_signed = false;
  bool is_const = false;
  // Pointer: what it points to. Function: the parameters, then the result, named "return".
  // Record: the fields, if it is plain data. Int: the enumerators, if it is an enum.
  std::vector<CField> members;

  const CType& pointee() const;
  bool is_integer() const { return kind == Kind::Int || kind == Kind::Char; }
  bool points_to(Kind target) const { return kind == Kind::Pointer && pointee().kind == target; }
  // As `uint8_t (*)[16]` does.
  bool points_to_array() const;
};

struct CField {
  std::string name;
  CType type;
  // A field's offset in bytes, or an enumerator's value.
  int64_t value = 0;
  // The source text of a parameter, with its SAL annotations and the comment that follows it.
  std::string source;

  // The parameter that a SAL annotation such as _In_reads_(count) names, or nothing.
  std::string annotated_length() const;
};

inline const CType& CType::pointee() const { return members.front().type; }

inline bool CType::points_to_array() const {
  return points_to(Kind::Pointer) && pointee().members.front().value > 0;
}

struct Declaration {
  std::string name;
  CType signature;
  std::string file;
  uint32_t line = 0;
  std::string comment;
  // For a slot of a table of function pointers: the table's type, and the slot's byte offset.
  std::string table;
  uint32_t slot = 0;
  // Declared in a header that the user named, and not in one that it includes.
  bool in_named_header = false;
  bool has_c_linkage = false;
  bool is_variadic = false;
  bool is_exported = false;
};

}  // namespace bindsan
