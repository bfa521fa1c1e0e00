// Which way a pointer's memory goes and how much of it there is, by what the body does with it.
#include <fmt/format.h>

#include <algorithm>

#include "harness/api/model.h"
#include "harness/infer/source/extent.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;

class PointerRevision {
 public:
  PointerRevision(Revision& revision, const Slot& slot)
      : revision_(revision),
        slot_(slot),
        path_(slot.path()),
        pointee_(slot.field().type.pointee()),
        facts_(revision.facts.about(path_)),
        items_(revision.facts.about(path_ + "[]")),
        told_(length_of_param(slot.siblings, slot.index, revision.reader.comment)) {
    if (told_.certainty == Certainty::Guessed) told_ = {};
  }

  void revise() {
    if (const char* reason = reason_to_skip()) {
      return revision_.skip(fmt::format("'{}' {}", path_, reason));
    }
    const bool is_object = pointee_.kind == CKind::Record && pointee_.members.empty();
    const bool is_followed = facts_.wrapping || !facts_.accesses.empty();
    if (is_object || (revision_.setting(path_, "fixed") == "null" && !is_followed)) return;
    if (pointee_.kind == CKind::Char) revise_text();
    const bool has_extent = facts_.wrapping && revise_wrapped();
    if (!has_extent && !facts_.accesses.empty() && !slot_.field().type.points_to_array()) {
      revise_reached();
    }
    if (is_output_now()) {
      revise_received(revision_, path_, pointee_, facts_.given);
    } else {
      revise_input();
    }
  }

 private:
  const char* reason_to_skip() const {
    if (!pointee_.is_const && (facts_.freed == Freed::Always || items_.freed == Freed::Always)) {
      return "is freed, and what the host should allocate it with is not known";
    }
    if (pointee_.kind == CKind::Void && !facts_.downcasts.empty() && told_.text.empty() &&
        !facts_.wrapping) {
      return "is taken for an object that nothing is known to make";
    }
    return nullptr;
  }

  // It goes where it is not followed, so more may be done with it than is known.
  bool is_lost() const { return facts_.escapes || facts_.is_stored; }

  bool is_output_now() const {
    const std::string form = revision_.setting(path_, "pointer");
    return form.starts_with("out") || form == "fill";
  }

  // It is written before anything is read from it.
  bool is_written_first() const {
    const Access& first = facts_.accesses.front();
    // The way that a struct's fields go is not followed.
    const bool is_unseen =
        is_lost() || facts_.may_be_written_unseen || pointee_.kind == CKind::Record;
    if (is_unseen && (!first.is_write || pointee_.kind == CKind::Record)) return is_output_now();
    return slot_.prefix.empty() && !pointee_.is_const && first.is_write &&
           (!first.is_in_branch || std::ranges::all_of(facts_.accesses, &Access::is_write));
  }

  void revise_text() {
    const bool is_opened = std::ranges::any_of(facts_.uses, [](const CalleeUse& use) {
      return has_word(use.parameter, "filename,path") || ends_with_word(use.callee, "fstream");
    });
    if (is_opened) revision_.settle(path_, {{"as", "file"}});
  }

  void revise_input() {
    const bool is_array = revision_.rule_with(path_, "length") != nullptr;
    const ArgumentFacts& texts = pointee_.kind == CKind::Char ? facts_ : items_;
    if (!texts.compared_texts.empty() && revision_.rule_with(path_, "as") == nullptr) {
      const std::vector<std::string> hints(texts.compared_texts.begin(),
                                           texts.compared_texts.end());
      revision_.settle(path_, {{"hints", hints}});
    }
    if (is_array && pointee_.kind == CKind::Int && items_.compared_numbers.size() > 1) {
      std::vector<int64_t> hints = {0, 1};
      hints.insert(hints.end(), items_.compared_numbers.begin(), items_.compared_numbers.end());
      revision_.settle(path_, {{"hints", hints}});
    }
    if (is_array && accepts_null(items_)) revision_.settle(path_, {{"nullable_items", true}});
    // The count of a null array is zero, and would then be wrong for the other.
    if (accepts_null(facts_) && !counts_another(revision_.setting(path_, "length"))) {
      revision_.settle(path_, {{"nullable", true}});
    }
  }

  bool counts_another(const std::string& name) const {
    const std::string count = slot_.prefix + name;
    return std::ranges::any_of(revision_.facts.arguments, [&](const auto& other) {
      return other.first != path_ &&
             std::ranges::any_of(other.second.accesses, [&](const Access& access) {
               return access.end && access.end->symbols().contains(count);
             });
    });
  }

  const CField* dtype_among(const std::set<std::string>& names) const {
    return revision_.reader.find_param([&](const CField& f) {
      const auto is_dtype = [](const CField& code) { return !dtype_named(code.name).empty(); };
      return names.contains(f.name) && f.type.is_integer() &&
             (std::ranges::count_if(f.type.members, is_dtype) > 1 ||
              revision_.source.is_dtype_enum(revision_.facts.about(f.name).enum_type));
    });
  }

  bool revise_wrapped() {
    const Wrapping& wrapping = *facts_.wrapping;
    const Extent extent = extent_wrapped(slot_, wrapping);
    const CField* dtype = pointee_.kind == CKind::Void ? dtype_among(wrapping.companions) : nullptr;
    const bool is_told = !told_.text.empty() && !extent.numbers.contains(told_.text) &&
                         has_own_count() && !counts_another(told_.text);
    if (extent.text.empty() || is_told || !slot_.prefix.empty() ||
        (pointee_.kind == CKind::Void && dtype == nullptr)) {
      return false;
    }
    set_form(is_output_now() && has_word(path_, "out,output,dst,result"), extent);
    revision_.settle(
        path_, dtype != nullptr ? Reading{{"dtype", dtype->name}} : Reading{{"role", "data"}});
    // Inputs are better made by a function that can make any dtype.
    if (dtype == nullptr && revision_.source.takes_dtypes()) revision_.forget("", {"makes"});
    if (!wrapping.shape.empty()) revision_.settle(wrapping.shape, {{"role", "shape"}});
    if (wrapping.has_strides) revision_.settle(wrapping.strides, {{"role", "strides"}});
    // That the body keeps it is no promise. Only a deleter or the header makes one.
    if (index_by_name(slot_.siblings, wrapping.deleter) != kNone) {
      revision_.settle(path_, {{"kept", wrapping.deleter}});
      revision_.forget(wrapping.deleter, {"kept"});
      revision_.settle(wrapping.deleter, {{"callback", "deleter"}});
    } else if (revision_.rule_with(path_, "kept") == nullptr) {
      read_data_lifetime(revision_.reader, slot_.index);
    }
    return true;
  }

  // Whether the header leaves no doubt that the count is of this array.
  bool has_own_count() const {
    const size_t next = slot_.index + 1;
    const bool follows = next < slot_.siblings.size() && slot_.siblings[next].name == told_.text;
    const bool is_named_for_it =
        std::ranges::all_of(words_of(told_.text),
                            [&](const auto& word) {
                              return is_count_name(word) || has_word(slot_.field().name, word);
                            }) &&
        has_word(told_.text, words_of(slot_.field().name).front());
    return !told_.text.empty() &&
           (told_.certainty == Certainty::Stated || follows || is_named_for_it);
  }

  void revise_reached() {
    const bool is_output = is_written_first();
    const Extent reached = is_lost() ? Extent() : extent_reached(slot_, facts_);
    const bool is_string = pointee_.kind == CKind::Char && !is_output;
    if (is_string && (reached.numbers.empty() || revision_.rule_with(path_, "length") != nullptr)) {
      return;
    }
    if (reached.text.empty()) return revise_unmeasured(is_output);
    const bool is_single = reached.text == "1" && !reached.in_bytes;
    const bool is_product = reached.numbers.contains(told_.text) && reached.numbers.size() > 1;
    const bool is_elsewhere = !reached.numbers.contains(told_.text) && !has_own_count() &&
                              (is_single || !reached.numbers.empty());
    if (told_.text.empty() || is_product || is_elsewhere) {
      return is_single ? set_single(is_output) : set_form(is_output, reached);
    }
    set_form(is_output, told_extent());
    if (reached.text != told_.text && told_.certainty != Certainty::Stated &&
        ((reached.is_multiple && reached.numbers.contains(told_.text)) ||
         (reached.numbers.empty() && !has_own_count()))) {
      revision_.settle(path_, {{"length", told_.text}},
                       fmt::format("it is told '{}', and reaches {}", told_.text, reached.text),
                       {{{"length", reached.text}, {"bytes", reached.in_bytes}}});
    }
  }

  Extent told_extent() const { return {.text = told_.text, .in_bytes = told_.in_bytes}; }

  void revise_unmeasured(bool is_output) {
    // The header's reading of an untyped buffer has its dtype, and so do those it cannot see.
    if (pointee_.kind == CKind::Void || (is_lost() && told_.text.empty())) return;
    if (!told_.text.empty()) return set_form(is_output, told_extent());
    if (revision_.rule_with(path_, "length") != nullptr || pointee_.kind == CKind::Record) return;
    const CField& next = slot_.siblings[std::min(slot_.index + 1, slot_.siblings.size() - 1)];
    if (next.type.kind == CKind::Int && next.name.starts_with('n')) {
      constexpr int64_t kPlenty = 1024;
      set_form(is_output, {.text = next.name});
      return revision_.settle(path_, {{"length", next.name}},
                              "no bound was found in the body, so its length is a guess",
                              {{{"length", kPlenty}}});
    }
    revision_.skip(fmt::format("how far it reaches through '{}' is not known", path_));
  }

  // Returns whether the header may be overruled.
  bool clear_form(bool is_output, bool is_array) {
    if (revision_.is_stated(path_, "pointer") ||
        revision_.setting(path_, "pointer").find(" array") != std::string::npos) {
      return false;
    }
    const bool is_same_way = is_output == is_output_now();
    const bool was_array = revision_.rule_with(path_, "length") != nullptr;
    if (is_same_way && (!is_output || is_array == was_array)) return true;
    revision_.forget(path_,
                     {"nullable", "ownership", "parent", "release", "release_items", "kept"});
    if (is_output) read_received(revision_.reader, path_, pointee_, {}, is_array);
    return true;
  }

  void set_single(bool is_output) {
    if (!clear_form(is_output, /*is_array=*/false)) return;
    revision_.forget(path_, {"length", "bytes", "role"});
    revision_.settle(path_, {{"pointer", is_output ? "out" : "value"}});
    if (is_output && std::ranges::all_of(facts_.accesses, &Access::is_on_request)) {
      revision_.settle(path_, {{"nullable", true}});
    }
  }

  void set_form(bool is_output, const Extent& extent) {
    if (!clear_form(is_output, /*is_array=*/true)) return;
    revision_.settle(path_, {{"pointer", is_output ? "fill" : "array"}});
    const bool has_dtype = revision_.rule_with(path_, "dtype") != nullptr;
    if (revision_.is_stated(path_, "length") || (extent.text == told_.text && has_dtype)) return;
    revision_.forget(path_, {"bytes", "dtype", "fixed"});
    revision_.settle(path_, {{"length", extent.text}});
    if (extent.in_bytes) revision_.settle(path_, {{"bytes", true}});
    if (pointee_.kind == CKind::Char && !is_output) revision_.settle(path_, {{"as", "text"}});
    // The reach was worked out for numbers that are not negative.
    for (const std::string& number : extent.numbers) {
      if (number != extent.text) revision_.settle(slot_.prefix + number, {{"min", int64_t{0}}});
    }
  }

  Revision& revision_;
  const Slot& slot_;
  std::string path_;
  const CType& pointee_;
  const ArgumentFacts& facts_;
  const ArgumentFacts& items_;
  ArrayLength told_;  // By the header.
};

}  // namespace

void revise_pointer(Revision& revision, const Slot& slot) {
  PointerRevision(revision, slot).revise();
}

}  // namespace bindsan
