#include "harness/finding/observation.h"

#include <fmt/format.h>

#include "harness/support/hash.h"

namespace bindsan {

void Observation::change_id(std::string new_id) {
  for (std::string* code : {&reproducer, &test_case, &host_reproducer, &host_test, &csharp_test}) {
    if (const size_t at = code->find(id); at != std::string::npos)
      code->replace(at, id.size(), new_id);
  }
  id = std::move(new_id);
}

std::string Observation::key() const {
  // Whether time or memory runs out first depends on the machine.
  return fmt::format("{}|{}|{}|{}|{}|{}", is_excess(kind) ? kinds::kHang : kind, function, detail,
                     place, inner, out_of_memory);
}

Severity Observation::severity() const {
  if (out_of_memory || is_farfetched) return Severity::Low;
  const bool damages = is_write && is_stray_access(kind) && kind != kinds::kNullDereference;
  return damages ? Severity::High : traits_of(kind).severity;
}

std::string finding_id(std::string_view signature) {
  constexpr int kIdBits = 48;
  return fmt::format("{:012x}", hash_pair(hash_text(signature), 0) >> (64 - kIdBits));
}

bool is_id(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string unique_id(const Observation& observation,
                      const std::function<bool(const std::string&)>& is_free) {
  std::string id = observation.id;
  for (int count = 1; !is_free(id); ++count) {
    id = finding_id(fmt::format("{} {} {} {} {}", observation.kind, observation.function,
                                observation.detail, observation.route, count));
  }
  return id;
}

bool are_alike(const Observation& first, const Observation& second) {
  if (first.kind == second.kind || (is_excess(first.kind) && is_excess(second.kind))) return true;
  return is_memory_error(first.kind) && is_memory_error(second.kind) &&
         (first.is_wild() || second.is_wild());
}

}  // namespace bindsan
