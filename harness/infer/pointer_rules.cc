// Which way a pointer's memory goes, how much of it there is, and for how long it is lent.
#include <fmt/format.h>

#include "harness/api/model.h"
#include "harness/infer/function_reader.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;

// In elements, for an array whose length is not known.
constexpr int64_t kRootOfPlenty = 32;
constexpr int64_t kPlenty = kRootOfPlenty * kRootOfPlenty;
constexpr int64_t kFarMore = int64_t{1} << 20;
constexpr int kWidestElement = 16;

constexpr std::string_view kOutputWords =
    "out,output,outputs,ret,retvals,result,results,dst,dest,destination";

bool is_string_list(const CType& type) {
  return type.points_to(CKind::Pointer) && type.pointee().points_to(CKind::Char);
}

// Any values will do for it, which is not so for sizes or indices.
bool holds_raw_input(const CField& field) {
  if (field.type.kind != CKind::Pointer || !field.type.pointee().is_const) return false;
  const CType& item = field.type.pointee();
  return item.kind == CKind::Float ||
         (item.kind == CKind::Int && item.size == 1 && !has_word(field.name, "blob,serialized")) ||
         (item.kind == CKind::Void &&
          has_word(field.name,
                   "data,values,buffer,blob,input,input1,input2,src,kernel,weights,bias"));
}

class PointerReader {
 public:
  PointerReader(FunctionReader& reader, size_t index)
      : reader_(reader),
        survey_(reader.survey),
        index_(index),
        field_(reader.fields[index]),
        name_(field_.name),
        pointee_(field_.type.pointee()),
        about_(reader.comment.about(name_)),
        length_(length_of_param(reader.fields, index, reader.comment)) {}

  void read() {
    if (is_callback_context()) return reader_.set(name_, {{"fixed", "null"}});
    if (is_capacity()) {
      constexpr int64_t kRoom = 16;
      return reader_.set(name_, {{"pointer", "value"}, {"values", std::vector{kRoom}}});
    }
    if (is_untyped() && counts_shape()) length_ = {};
    if (length_.text.empty()) length_ = length_by_elimination();
    if (is_output()) return read_output();
    if (reader_.may_be_null(field_)) reader_.add(name_, {{"nullable", true}}, Certainty::Stated);
    const bool is_sized_text = length_.is_declared || follows_own_length() ||
                               (!length_.text.empty() && has_word(name_, "buf,buffer,bytes,data"));
    if (pointee_.kind == CKind::Char && !is_sized_text) return read_string(reader_, field_);
    if (pointee_.kind == CKind::Char && follows_own_length() && name_.ends_with("_ptr"))
      reader_.set(name_, {{"as", "text"}});
    if (pointee_.kind == CKind::Record) read_struct(reader_, pointee_);
    if (pointee_.kind == CKind::Record && length_.certainty == Certainty::Guessed) return;
    if (pointee_.kind == CKind::Pointer && !field_.type.points_to_array() &&
        !is_string_list(field_.type) && survey_.handle_of(pointee_) == nullptr)
      return read_array_of_arrays();
    read_input_array();
  }

  void read_data_lifetime() { read_lifetime(/*is_data=*/true); }

 private:
  bool is_untyped() const { return pointee_.kind == CKind::Void; }

  bool counts_shape() const {
    const CField* shape = reader_.shape();
    return shape != nullptr && length_.certainty != Certainty::Stated &&
           length_of_param(reader_.fields, shape - reader_.fields.data(), reader_.comment).text ==
               length_.text;
  }

  bool follows_own_length() const {
    return !length_.text.empty() && reader_.fields[index_ + 1].name == length_.text &&
           has_word(length_.text, "len,length,size,sz") &&
           !has_word(length_.text, "max,buf,buffer");
  }

  bool is_callback_context() const {
    const bool has_callback = reader_.find_param([](const CField& f) {
      return f.type.points_to(CKind::Function);
    }) != nullptr;
    return is_untyped() && has_callback && length_.text.empty() &&
           (has_word(name_, "context,ctx,user,userdata,info,opaque,state,closure,cookie,arg") ||
            reader_.shape() == nullptr);
  }

  // In `results, int* num_results`, the host says how many there is room for, and is told how many
  // there are.
  static bool is_capacity_for(const CField& count, const CField& array, const Prose& comment) {
    return count.type.points_to(CKind::Int) && !count.type.pointee().is_const &&
           array.type.kind == CKind::Pointer && is_count_name(count.name) &&
           has_word(count.name, words_of(array.name).front()) &&
           !comment.marks_as_output(count.name) && comment.about(array.name).says("allocated");
  }

  bool is_capacity() const {
    return index_ > 0 && is_capacity_for(field_, reader_.fields[index_ - 1], reader_.comment);
  }

  // A function with just one integer, or a text buffer with just one count, leaves little choice.
  ArrayLength length_by_elimination() const {
    if (is_capacity_for(reader_.fields[index_ + 1], field_, reader_.comment))
      return {.text = reader_.fields[index_ + 1].name};
    const auto is_integer = [](const CField& f) {
      return f.type.kind == CKind::Int && f.type.members.empty();
    };
    const auto is_capacity = [](const CField& f) {
      return is_count(f) && has_word(f.name, "buf,buffer,cap,capacity,max");
    };
    if (pointee_.kind == CKind::Char && !pointee_.is_const &&
        std::ranges::count_if(reader_.params(), is_capacity) == 1)
      return {.text = reader_.find_param(is_capacity)->name};
    const bool has_input = reader_.find_param([](const CField& f) {
      return f.type.kind == CKind::Pointer && f.type.pointee().is_const &&
             !f.type.points_to(CKind::Char);
    }) != nullptr;
    const bool is_kernel =
        is_unnamed() && has_input && reader_.first_handle() == nullptr && !is_untyped();
    if (is_kernel && std::ranges::count_if(reader_.params(), is_integer) == 1 &&
        pointee_.kind != CKind::Pointer) {
      return {.text = reader_.find_param(is_integer)->name,
              .certainty = pointee_.kind == CKind::Record ? Certainty::Named : Certainty::Guessed};
    }
    return {};
  }

  bool is_unnamed() const { return bindsan::is_unnamed(reader_.fields, index_); }

  bool is_marked_output() const {
    return is_annotated(field_, "_Out") || reader_.comment.marks_as_output(name_);
  }

  bool is_output() const {
    if (is_marked_output()) return true;
    if (pointee_.is_const || is_annotated(field_, "_In") || field_.type.points_to_array())
      return false;
    // Where the comment marks outputs, what it describes and does not mark is none.
    if (reader_.comment.says("@param[out],@param [out]") &&
        reader_.comment.says_before("@param,@param[in]", name_))
      return false;
    const bool is_getter = survey_.product_of(reader_.function) == nullptr &&
                           has_word(reader_.function.name, "get,read,error");
    if (is_string_list(field_.type) && pointee_.pointee().is_const && !length_.text.empty())
      return is_getter;
    // An `output_size` is an input.
    if (has_word(name_, kOutputWords))
      return length_.text.empty() || !has_word(name_, "size,padding");
    if (length_.text.empty()) {
      return pointee_.kind != CKind::Char && pointee_.kind != CKind::Record &&
             (!is_untyped() || is_getter);
    }
    if (reader_.deleter() != nullptr) return false;
    if (about_.says("writes,room for,receives,fills,filled,returned in,be "
                    "allocated,pre-allocated,preallocated") ||
        (is_unnamed() && survey_.handle_of(result_of(reader_.function)) == nullptr) ||
        has_word(length_.text, "max,cap,capacity"))
      return true;
    // Taking numbers that are only written for an input does no harm.
    return pointee_.kind != CKind::Pointer ? is_getter : has_word(reader_.function.name, "get");
  }

  void read_output() {
    const bool is_handle = survey_.handle_of(pointee_) != nullptr;
    if (is_string_list(field_.type) && !pointee_.pointee().is_const && about_.says("allocate") &&
        read_text_buffers())
      return;
    const bool is_plain = !is_handle && pointee_.kind != CKind::Pointer;
    const bool is_list =
        is_count_name(name_) && pointee_.kind == CKind::Int
            ? about_.says("an array with,an array of") || has_word(name_, "dims,lengths,sizes")
            : is_untyped() || pointee_.kind == CKind::Char || is_plural(name_) ||
                  about_.says("array,allocate") ||
                  (pointee_.kind != CKind::Pointer && has_word(name_, "output,dst") &&
                   reader_.find_param(holds_raw_input) != nullptr);
    const bool is_indexed = about_.says(lower_case(name_) + "[i]");
    const ArrayLength inner =
        is_handle || is_indexed ? ArrayLength() : length_of_received(reader_.fields, index_);
    const bool is_list_of_pointers = !is_handle && inner.text.empty() && is_plural(name_);
    const bool is_filled =
        !length_.text.empty() || is_unnamed() || (is_plain && is_list) || is_list_of_pointers;
    if (!length_.text.empty()) {
      InferredRule& rule = reader_.add(name_, {{"pointer", "fill"}});
      // If it reads them, it finds null.
      if (is_handle && !is_marked_output()) rule.otherwise = {{{"pointer", "array"}}};
      add_length();
    } else if (is_filled) {
      read_unsized_output();
    } else if (!inner.text.empty()) {
      reader_.set(name_, {{"pointer", "out array"}});
      return read_received(reader_, name_, pointee_, inner);
    } else {
      read_single_output(is_plain);
    }
    read_received(reader_, name_, pointee_, {}, /*is_item=*/is_filled);
  }

  // A list of buffers that the host provides, with one count for the list and one for each buffer.
  bool read_text_buffers() {
    const auto is_of_buffer = [](const CField& f) {
      return is_count(f) && has_word(f.name, "buf,buffer,str,string");
    };
    const CField* each = reader_.find_param(is_of_buffer);
    const CField* all =
        reader_.find_param([&](const CField& f) { return is_count(f) && !is_of_buffer(f); });
    if (each == nullptr || all == nullptr) return false;
    reader_.set(name_,
                {{"pointer", "array array"}, {"length", all->name}, {"item_length", each->name}});
    return true;
  }

  void read_unsized_output() {
    const CField* handle = reader_.first_handle();
    const Declaration* query =
        handle == nullptr ? nullptr : find_query(survey_, *handle, [&](const std::string& name) {
          return has_word(name, "count,counts,size,length,len,num") && about_.names(name);
        });
    const Reading longer = {{"length", kFarMore}};
    if (query != nullptr && !is_untyped()) {
      reader_
          .add(name_,
               {{"pointer", "fill"}, {"length", fmt::format("{}({})", query->name, handle->name)}},
               Certainty::Stated)
          .otherwise = {longer};
      return;
    }
    reader_
        .guess(
            name_,
            {{"pointer", "fill"}, {"length", kPlenty * (pointee_.size <= 1 ? kWidestElement : 1)}},
            "its length is not stated, so it gets plenty of room")
        .otherwise = {longer};
  }

  void read_single_output(bool is_plain) {
    const bool is_sure = is_marked_output() || has_word(name_, kOutputWords);
    const bool has_switch =
        reader_.find_param([](const CField& f) { return f.type.kind == CKind::Bool; }) != nullptr;
    const bool may_fail_quietly = result_of(reader_.function).kind != CKind::Void &&
                                  !survey_.is_error(reader_.fields.back()) &&
                                  survey_.handle_of(result_of(reader_.function)) == nullptr &&
                                  survey_.errors.place != Survey::Errors::Place::Poll;
    InferredRule& rule =
        reader_.add(name_, {{"pointer", "out"}}, is_sure ? Certainty::Named : Certainty::Guessed);
    // It then starts as zero, which also suits a function that reads it.
    if (has_switch || may_fail_quietly || (!is_sure && survey_.handle_of(pointee_) == nullptr) ||
        reader_.may_be_null(field_) || about_.says("only if,only when,unless"))
      rule.settings["nullable"] = true;
    // A count that became an array would leave the array that it measures unread.
    if (is_plain && !is_count_name(name_))
      rule.otherwise = {{{"pointer", "fill"}, {"length", kPlenty}}};
  }

  const CField* dtype() const { return is_untyped() ? reader_.dtype_for(name_) : nullptr; }

  void add_length() {
    ArrayLength length = length_;
    // Beside a type, a size may well count elements.
    const bool has_type = reader_.find_param([](const CField& f) {
      return f.type.kind == CKind::Int && ends_with_word(f.name, "type,dtype");
    }) != nullptr;
    if (is_untyped() && has_type && dtype() == nullptr && !length.in_bytes &&
        length.certainty != Certainty::Stated)
      length.in_elements = true;
    // Room for the widest dtype, if the real one is not known.
    if (is_untyped() && length.in_elements && dtype() == nullptr)
      length.text += fmt::format(" * {}", kWidestElement);
    length.in_bytes = length.in_bytes || (is_untyped() && !length.in_elements);
    InferredRule& rule = reader_.add(name_, length.settings(), length.certainty);
    if (dtype() != nullptr) rule.settings["dtype"] = dtype()->name;
    if (length.certainty != Certainty::Guessed) return;
    rule.doubt = "its length is a guess";
    rule.settings["role"] = "data";
    // Not a constant, so that the same program fills it.
    rule.otherwise = {{{"length", fmt::format("{0} * {0}", kPlenty)}}};
  }

  // Each of the inner arrays has its length in another array.
  void read_array_of_arrays() {
    constexpr int64_t kLongestItem = 4;
    const CField& lengths = reader_.fields[index_ + 1];
    if (length_.text.empty() || !lengths.type.points_to(CKind::Int) ||
        !has_word(lengths.name, "lengths,lens,sizes,num") || pointee_.pointee().kind > CKind::Float)
      return;
    reader_.set(
        name_,
        {{"pointer", "array array"}, {"length", length_.text}, {"item_length", kLongestItem}});
    reader_.set(lengths.name, {{"min", 0}, {"max", kLongestItem}});
  }

  bool find_unstated_length() {
    const CField* shape = reader_.shape();
    const bool is_data = has_word(name_, "data,values,buffer,blob");
    if (shape != nullptr && (is_data || dtype() != nullptr)) {
      const CField* strides =
          reader_.find_param([](const CField& f) { return has_word(f.name, "stride,strides"); });
      if ((strides != nullptr && !strides->type.points_to(CKind::Int)) ||
          reader_.find_param([](const CField& f) { return has_word(f.name, "offset"); }) != nullptr)
        return false;
      length_ = {.text = strides == nullptr
                             ? fmt::format("product({})", shape->name)
                             : fmt::format("span({}, {})", shape->name, strides->name),
                 .in_elements = true};
    } else if (holds_raw_input(field_)) {
      length_ = {.text = fmt::format("{0} * {0}", kRootOfPlenty),
                 .in_elements = true,
                 .certainty = Certainty::Guessed};
      reader_.guess(name_, {{"kept", "program"}},
                    "its length is not stated, so it gets plenty of room");
    }
    return !length_.text.empty();
  }

  void read_input_array() {
    if (length_.text.empty() && !find_unstated_length()) return;
    add_length();
    const bool is_data =
        is_untyped() || (reader_.shape() != nullptr && pointee_.kind == CKind::Float);
    // The size of a matrix is chosen first, and the arrays that go with it follow.
    const bool follows_matrix = reader_.find_param([&](const CField& f) {
      return (f.name == length_.text && counts_rows(f)) ||
             (holds_sparse_offsets(f) && &f != &field_);
    }) != nullptr;
    if ((is_data || follows_matrix) && dtype() == nullptr) reader_.set(name_, {{"role", "data"}});
    if (&field_ == reader_.shape() && !has_word(name_, "shape,sizes,dims"))
      reader_.set(name_, {{"role", "shape"}});
    if (reader_.find_param(holds_sparse_offsets) != nullptr &&
        (holds_sparse_offsets(field_) || has_word(name_, "indices")))
      read_sparse_structure();
    if (survey_.handle_of(pointee_) != nullptr && reader_.first_handle() != nullptr &&
        !survey_.handle_of(reader_.first_handle()->type)->is_tensor &&
        survey_.product_of(reader_.function) == nullptr) {
      reader_.guess(name_, {{"kept", "program"}},
                    "the function may keep them without owning them, so they are released last");
    }
    if (&field_ != reader_.shape() && pointee_.kind != CKind::Pointer &&
        !has_word(name_, "strides"))
      read_lifetime(is_data);
  }

  // Offsets must rise and indices must fit the matrix, which zeros always do.
  void read_sparse_structure() {
    reader_.guess(name_,
                  {{"values", dtype() != nullptr ? RuleValue(std::vector{0.0})
                                                 : RuleValue(std::vector<int64_t>{0})}},
                  "it must describe a valid sparse matrix, so it holds only zeros");
    if (holds_sparse_offsets(field_) && index_by_name(reader_.fields, length_.text) != kNone)
      reader_.set(length_.text, {{"min", 2}});
  }

  void read_lifetime(bool is_data) {
    if (reader_.deleter() != nullptr && !about_.says("copied"))
      return reader_.set(name_, {{"kept", reader_.deleter()->name}});
    if (about_.affirms(
            "outlive,stay valid,remain valid,keep,in place,not copied,without copying") ||
        has_word(reader_.function.name, "blob,wrap,view,no,nocopy,borrow,borrowed,external"))
      return reader_.set(name_, {{"kept", "program"}});
    if (!is_data || reader_.comment.says("copy,copie")) return;
    if (!pointee_.is_const) {
      reader_.guess(name_, {{"kept", "program"}}, "the function may keep it, so it stays valid");
    } else if (survey_.product_of(reader_.function) != nullptr) {
      reader_.add(name_, {}, Certainty::Guessed).otherwise = {{{"kept", "program"}}};
    }
  }

  FunctionReader& reader_;
  const Survey& survey_;
  size_t index_;
  const CField& field_;
  const std::string& name_;
  const CType& pointee_;
  Prose about_;
  ArrayLength length_;
};

}  // namespace

void read_pointer(FunctionReader& reader, size_t index) { PointerReader(reader, index).read(); }

void read_data_lifetime(FunctionReader& reader, size_t index) {
  PointerReader(reader, index).read_data_lifetime();
}

}  // namespace bindsan
