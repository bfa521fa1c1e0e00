#include "harness/program/program.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace bindsan {
namespace {

// Such as the 1000 or 1e9 of "rounds=1e9".
bool spells_large_number(std::string_view text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  for (size_t i = 0; i + 2 < text.size(); ++i) {
    const char next = text[i + 1];
    if (is_digit(text[i]) &&
        (next == 'e' || next == 'E' || (is_digit(next) && is_digit(text[i + 2]))))
      return true;
  }
  return false;
}

}  // namespace

Value Value::of_literal(const Literal& literal) {
  if (const auto* number = std::get_if<int64_t>(&literal)) return of_int(*number);
  if (const auto* number = std::get_if<double>(&literal)) return of_float(*number);
  return of_text(std::get<std::string>(literal));
}

bool Value::operator==(const Value& other) const {
  return tag == other.tag && integer == other.integer && text == other.text &&
         items == other.items &&
         std::bit_cast<uint64_t>(real) == std::bit_cast<uint64_t>(other.real);
}

List<int> variables_of(const Api& api, const Call& call) {
  List<int> variables = call.results;
  std::erase(variables, kNone);
  walk_arguments(api, call, [&](const Type& /*type*/, const Value& value) {
    if (value.tag == Value::Tag::Variable) variables.push_back(value.variable());
  });
  return variables;
}

int variable_count(const Program& program) {
  int count = 0;
  for (const Call& call : program.calls) {
    for (const int result : call.results) count = std::max(count, result + 1);
  }
  return count;
}

Call call_on(const Api& api, int function, int variable) {
  Call call{.function = function};
  for (const Param& param : api.functions[function].params) {
    call.args.push_back(param.source == Source::Program ? Value::of_variable(variable) : Value());
  }
  return call;
}

void renumber(const Api& api, Program& program) {
  List<int> numbers(variable_count(program));
  int count = 0;
  for (Call& call : program.calls) {
    walk_arguments(api, call, [&](const Type& /*type*/, Value& value) {
      if (value.tag == Value::Tag::Variable) value.integer = numbers.at(value.variable());
    });
    for (int& result : call.results) {
      if (result != kNone) result = numbers[result] = count++;
    }
    while (!call.results.empty() && call.results.back() == kNone) call.results.pop_back();
  }
}

void append(const Api& api, Program& program, Program more) {
  const int offset = variable_count(program);
  for (Call& call : more.calls) {
    for (int& variable : call.results) variable += variable == kNone ? 0 : offset;
    walk_arguments(api, call, [&](const Type& /*type*/, Value& value) {
      if (value.tag == Value::Tag::Variable) value.integer += offset;
    });
    program.calls.push_back(std::move(call));
  }
}

Program slice(const Api& api, const Program& program, size_t call) {
  List<char> is_needed(variable_count(program));
  List<char> has_parent(is_needed.size());
  List<char> is_in(call + 1);
  for (size_t i = call + 1; i-- > 0;) {
    const List<int> variables = variables_of(api, program.calls[i]);
    if (i == call || std::ranges::any_of(variables, [&](int v) { return is_needed[v] != 0; })) {
      for (const int variable : variables) is_needed[variable] = 1;
      is_in[i] = 1;
    }
  }
  Program sliced;
  for (size_t i = 0; i <= call; ++i) {
    const Call& each = program.calls[i];
    const Function& function = api.functions[each.function];
    for (size_t result = 0; result < each.results.size() && is_in[i] != 0; ++result) {
      if (each.results[result] != kNone && function.handle_result(result)->parent >= 0)
        has_parent[each.results[result]] = 1;
    }
    // Its parent may be released later, which it must not outlive.
    const bool ends_dependent =
        is_in[i] == 0 && function.releases != kNone && !each.misuse &&
        std::ranges::any_of(variables_of(api, each), [&](int v) { return has_parent[v] != 0; });
    if (is_in[i] != 0 || ends_dependent) sliced.calls.push_back(each);
  }
  return sliced;
}

bool names_cuda(const Api& api, const Type& type, const Value& value) {
  return type.kind == Kind::Code && !value.is_null() &&
         value.integer == api.code_sets[type.codes].cuda;
}

Device device_used_by(const Api& api, const Program& program) {
  // A binding that is never told a device chooses its own.
  bool uses_device = !api.can_name_cuda();
  for (const Call& call : program.calls) {
    walk_arguments(api, call, [&](const Type& type, const Value& value) {
      uses_device = uses_device || names_cuda(api, type, value);
    });
  }
  return uses_device ? api.device : Device::Cpu;
}

bool fails_an_allocation(const Program& program) {
  return std::ranges::any_of(program.calls,
                             [](const Call& call) { return call.failing_allocation > 0; });
}

bool is_extreme_integer(const Type& type, const Value& value) {
  constexpr int64_t kExtreme = int64_t{1} << 30;
  return type.kind == Kind::Int && (value.integer >= kExtreme || value.integer <= -kExtreme) &&
         std::ranges::count(type.hints, Literal(value.integer)) == 0;
}

bool has_extreme_integer(const Api& api, const Program& program) {
  bool found = false;
  for (const Call& call : program.calls) {
    walk_arguments(api, call, [&](const Type& type, const Value& value) {
      found = found || is_extreme_integer(type, value);
    });
  }
  return found;
}

bool has_large_number(const Api& api, const Program& program) {
  constexpr double kLarge = 100;
  constexpr double kTiny = 1e-6;  // As a step or a tolerance, it has the same effect.
  bool found = false;
  for (const Call& call : program.calls) {
    walk_arguments(api, call, [&](const Type& type, const Value& value) {
      const double size =
          std::abs(type.kind == Kind::Int ? static_cast<double>(value.integer) : value.real);
      found = found || !(size < kLarge) || (size > 0 && size < kTiny) ||
              value.tag == Value::Tag::File ||  // It may hold any number.
              (spells_large_number(value.text) &&
               std::ranges::count(type.hints, Literal(value.text)) == 0);
    });
  }
  return found;
}

}  // namespace bindsan
