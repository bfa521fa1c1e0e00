// Sums of products of a function's integer arguments, in which the reach of a pointer is worked
// out.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace bindsan {

class Polynomial {
 public:
  explicit Polynomial(int64_t constant = 0);
  explicit Polynomial(const std::string& symbol);

  bool operator==(const Polynomial&) const = default;
  Polynomial operator+(const Polynomial& other) const;
  Polynomial operator-(const Polynomial& other) const;
  Polynomial operator*(const Polynomial& other) const;
  // Nothing unless it divides every coefficient.
  std::optional<Polynomial> divided_by(int64_t divisor) const;

  std::optional<int64_t> constant() const;
  std::set<std::string> symbols() const;
  // Whether it is at least `other` whenever no symbol is negative.
  bool covers(const Polynomial& other) const;
  // Whether it could be a length. Arithmetic on those that could does not overflow.
  bool is_modest() const;
  // As an expression of a profile.
  std::string text() const;

 private:
  using Factors = std::multiset<std::string>;
  void add(const Factors& factors, int64_t coefficient);

  std::map<Factors, int64_t> terms_;  // No coefficient is zero.
};

}  // namespace bindsan
