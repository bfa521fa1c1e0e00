#pragma once

// These strings are part of finding ids, and so never change. docs/check.md explains each.
namespace bindsan::kinds {

constexpr const char* kAbiMismatch = "abi-mismatch";
constexpr const char* kArityMismatch = "arity-mismatch";
constexpr const char* kBoolSizeMismatch = "bool-size-mismatch";
constexpr const char* kMissingSymbol = "missing-symbol";
constexpr const char* kNotExported = "not-exported";
constexpr const char* kReturnTypeMismatch = "return-type-mismatch";
constexpr const char* kVersionMismatch = "version-mismatch";
constexpr const char* kWidthMismatch = "width-mismatch";

}  // namespace bindsan::kinds
