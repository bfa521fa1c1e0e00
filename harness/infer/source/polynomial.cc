#include "harness/infer/source/polynomial.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <vector>

namespace bindsan {

Polynomial::Polynomial(int64_t constant) { add({}, constant); }

Polynomial::Polynomial(const std::string& symbol) { add({symbol}, 1); }

void Polynomial::add(const Factors& factors, int64_t coefficient) {
  int64_t& sum = terms_[factors];
  __builtin_add_overflow(sum, coefficient, &sum);
  if (sum == 0) terms_.erase(factors);
}

Polynomial Polynomial::operator+(const Polynomial& other) const {
  Polynomial sum = *this;
  for (const auto& [factors, coefficient] : other.terms_) sum.add(factors, coefficient);
  return sum;
}

Polynomial Polynomial::operator-(const Polynomial& other) const {
  return *this + other * Polynomial(-1);
}

Polynomial Polynomial::operator*(const Polynomial& other) const {
  Polynomial product;
  for (const auto& [left, left_coefficient] : terms_) {
    for (const auto& [right, right_coefficient] : other.terms_) {
      Factors factors = left;
      factors.insert(right.begin(), right.end());
      int64_t coefficient = 0;
      __builtin_mul_overflow(left_coefficient, right_coefficient, &coefficient);
      product.add(factors, coefficient);
    }
  }
  return product;
}

std::optional<Polynomial> Polynomial::divided_by(int64_t divisor) const {
  Polynomial quotient;
  for (const auto& [factors, coefficient] : terms_) {
    if (coefficient % divisor != 0) return std::nullopt;
    quotient.add(factors, coefficient / divisor);
  }
  return quotient;
}

std::optional<int64_t> Polynomial::constant() const {
  if (!symbols().empty()) return std::nullopt;
  return terms_.empty() ? 0 : terms_.begin()->second;
}

std::set<std::string> Polynomial::symbols() const {
  std::set<std::string> all;
  for (const Factors& factors : terms_ | std::views::keys) {
    all.insert(factors.begin(), factors.end());
  }
  return all;
}

bool Polynomial::covers(const Polynomial& other) const {
  return std::ranges::all_of((*this - other).terms_,
                             [](const auto& term) { return term.second > 0; });
}

bool Polynomial::is_modest() const {
  constexpr size_t kMostTerms = 8;
  constexpr size_t kMostFactors = 6;
  constexpr int64_t kLargest = int64_t{1} << 24;
  return terms_.size() <= kMostTerms && std::ranges::all_of(terms_, [&](const auto& term) {
           return term.first.size() <= kMostFactors && term.second > -kLargest &&
                  term.second < kLargest;
         });
}

std::string Polynomial::text() const {
  std::string added;
  std::string subtracted;
  for (const auto& [factors, coefficient] : terms_ | std::views::reverse) {
    std::vector<std::string> parts(factors.begin(), factors.end());
    const int64_t size = std::abs(coefficient);
    if (size != 1 || parts.empty()) parts.push_back(std::to_string(size));
    const std::string term = fmt::to_string(fmt::join(parts, " * "));
    if (coefficient < 0) {
      subtracted += " - " + term;
    } else {
      added += (added.empty() ? "" : " + ") + term;
    }
  }
  return (added.empty() ? "0" : added) + subtracted;
}

}  // namespace bindsan
