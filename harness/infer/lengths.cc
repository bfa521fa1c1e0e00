#include "harness/infer/lengths.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/api/model.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;
using Fields = std::vector<CField>;

constexpr std::string_view kCountWords =
    "count,len,length,size,sz,num,n,rank,ndim,ndims,capacity,cap,max,bytes,nbytes,numel,nnz";

bool is_plain_integer(const CField& field) {
  return field.name != "return" && field.type.kind == CKind::Int && field.type.members.empty();
}

std::string singular(std::string word) {
  if (word.size() > 1 && word.ends_with('s')) word.pop_back();
  return word;
}

// What a count is of: "numDims", "dims_len" and "ndims" all give "dim".
std::vector<std::string> counted_things(const std::string& name) {
  std::vector<std::string> words = words_of(name);
  if (words.front().starts_with('n') && !has_word(name, "num,n,count,len,length,size"))
    words.front().erase(0, 1);
  std::erase_if(
      words, [](const std::string& word) { return word.empty() || has_word(word, kCountWords); });
  std::ranges::transform(words, words.begin(), singular);
  return words;
}

// How many of the array's first words the count has.
size_t kinship(const CField& count, const CField& array) {
  if (!is_plain_integer(count) || (!is_count(count) && !count.name.starts_with('n'))) return 0;
  const std::vector<std::string> things = counted_things(count.name);
  const std::vector<std::string> words = words_of(array.name);
  return std::ranges::find_if(words,
                              [&](const std::string& word) {
                                return std::ranges::count(things, singular(word)) == 0;
                              }) -
         words.begin();
}

// "kernel_size" and "num_groups" say something of their own.
bool is_anonymous(const CField& count) {
  return is_count(count) &&
         std::ranges::all_of(
             words_of(count.name),
             [](const std::string& word) {
               return is_count_name(word) ||
                      has_word(
                          word,
                          "byte,in,of,element,elements,items,values,dim,dims,axis,buf,buffer,data");
             }) &&
         !counts_rows(count) && !counts_columns(count);
}

ArrayLength counted_by(const CField& count, const CField& array,
                       Certainty certainty = Certainty::Named) {
  const bool in_bytes = has_word(count.name, "byte,bytes,nbytes");
  // A count of elements says nothing about the size of an untyped buffer.
  const bool in_elements = array.type.points_to(CKind::Void) && !in_bytes &&
                           !has_word(count.name, "size,sz,len,length,cap,capacity");
  return {
      .text = count.name, .in_bytes = in_bytes, .in_elements = in_elements, .certainty = certainty};
}

bool may_be_array(const CField& field) {
  return field.type.kind == CKind::Pointer && !field.type.points_to(CKind::Function) &&
         (!field.type.points_to(CKind::Record) || !field.type.pointee().members.empty()) &&
         field.type.names.empty();
}

ArrayLength declared_length(const Fields& fields, const CField& array) {
  if (const std::string name = array.annotated_length(); index_by_name(fields, name) != kNone) {
    return {.text = name,
            .in_bytes = array.source.find("_bytes_") != std::string::npos,
            .is_declared = true,
            .certainty = Certainty::Stated};
  }
  const CType& whole = array.type.points_to_array() ? array.type.pointee() : array.type;
  const int64_t declared = whole.members.front().value;
  return declared > 0 ? ArrayLength{.text = std::to_string(declared),
                                    .is_declared = true,
                                    .certainty = Certainty::Stated}
                      : ArrayLength();
}

ArrayLength length_by_name(const Fields& fields, const CField& array) {
  const auto named =
      std::ranges::max_element(fields, {}, [&](const CField& f) { return kinship(f, array); });
  return kinship(*named, array) > 0 ? counted_by(*named, array) : ArrayLength();
}

// "An array of length `count`", or for the count, "the number of elements in `values`".
ArrayLength length_in_comment(const Fields& fields, const CField& array, const Prose& comment) {
  const Prose about = comment.about(array.name);
  for (const CField& count : fields) {
    // A sentence about a list of pointers goes on to the size of what they point to.
    const bool is_of_storage = array.type.points_to(CKind::Pointer) &&
                               std::ranges::any_of(fields, [&](const CField& other) {
                                 return other.type.kind == CKind::Pointer &&
                                        !other.type.points_to(CKind::Pointer) &&
                                        about.names(other.name) && kinship(count, other) > 0;
                               });
    if (!is_plain_integer(count) || is_of_storage) continue;
    const bool is_factor = about.says(fmt::format("{0}*,{0} *,{0}-1)*", lower_case(count.name)));
    if (is_factor) {
      constexpr int kLargestOtherFactor = 64;
      return {.text = fmt::format("{} * {}", count.name, kLargestOtherFactor),
              .in_elements = true,
              .certainty = Certainty::Guessed};
    }
    const Prose entry = comment.entry_for(count.name);
    if (about.says_before("length,lengths,size,at least,array of,array with,buffer of,room for",
                          count.name) ||
        (is_count(count) &&
         entry.says_before("length of,size of,elements in,entries in,items in", array.name)))
      return counted_by(count, array, Certainty::Stated);
  }
  return {};
}

// Of a dense matrix, or of the values and indices of a sparse one.
ArrayLength length_of_matrix(const Fields& fields, const CField& array) {
  if (!array.type.pointee().is_const || array.type.points_to(CKind::Pointer) ||
      array.type.points_to(CKind::Char))
    return {};
  if (std::ranges::any_of(fields, holds_sparse_offsets)) {
    const auto stored = std::ranges::find_if(fields, [](const CField& f) {
      return is_plain_integer(f) && has_word(f.name, "nnz,nelem,elem,elements,nonzero,nonzeros");
    });
    return stored != fields.end() ? counted_by(*stored, array) : ArrayLength();
  }
  const auto rows = std::ranges::find_if(fields, counts_rows);
  const auto columns = std::ranges::find_if(fields, counts_columns);
  if (columns == fields.end()) return {};
  return {.text = rows == fields.end() ? columns->name : rows->name + " * " + columns->name,
          .in_elements = true};
}

// The count that follows the array, or the row of arrays that it stands in.
ArrayLength length_after(const Fields& fields, size_t index) {
  const CField& array = fields[index];
  const auto is_in_row = [&](const CField& other) {
    return may_be_array(other) &&
           ((is_plural(array.name) && is_plural(other.name)) ||
            (other.type.spelling == array.type.spelling && !array.type.points_to(CKind::Char)));
  };
  const auto count = std::find_if_not(fields.begin() + index + 1, fields.end(), is_in_row);
  if (count == fields.end()) return {};
  const auto is_named_in_count = [&](const CField& later) {
    return later.type.kind == CKind::Pointer && kinship(*count, later) > 0;
  };
  if (!array.type.points_to(CKind::Int) && std::any_of(count + 1, fields.end(), is_named_in_count))
    return {};
  if (!is_unnamed(fields, index))
    return is_anonymous(*count) ? counted_by(*count, array) : ArrayLength();
  const bool may_count =
      is_anonymous(*count) || (is_unnamed(fields, count - fields.begin()) &&
                               is_plain_integer(*count) && !array.type.points_to(CKind::Char));
  // Without a name, nothing but its place ties the array to a count.
  return may_count ? counted_by(*count, array, Certainty::Guessed) : ArrayLength();
}

ArrayLength length_by_position(const Fields& fields, size_t index) {
  const CField& array = fields[index];
  if (ArrayLength after = length_after(fields, index); !after.text.empty()) return after;
  // One that comes before, unless it belongs to the array before that.
  const bool is_list = is_plural(array.name) || (array.type.points_to(CKind::Pointer) &&
                                                 array.type.pointee().points_to(CKind::Char));
  size_t first = index;
  while (first > 0 && fields[first - 1].type.spelling == array.type.spelling) --first;
  if (first > 0 && is_anonymous(fields[first - 1]) && is_list &&
      (first == 1 || !may_be_array(fields[first - 2])))
    return counted_by(fields[first - 1], array);
  const auto rank = std::ranges::find_if(fields, [](const CField& f) {
    return is_count(f) && (has_word(f.name, "rank,ndim,ndims") ||
                           (has_word(f.name, "n,num") && has_word(f.name, "dims")));
  });
  const bool has_extents = array.type.points_to(CKind::Int) && array.type.pointee().is_const &&
                           rank + 1 == fields.begin() + index;
  return rank != fields.end() && (has_extents || has_word(array.name, "shape,sizes,dims,strides"))
             ? counted_by(*rank, array)
             : ArrayLength();
}

}  // namespace

Reading ArrayLength::settings() const {
  Reading reading{{"length", text}};
  if (in_bytes) reading["bytes"] = true;
  return reading;
}

bool is_unnamed(const Fields& fields, size_t index) {
  return fields[index].name == fmt::format("arg{}", index);
}

bool is_count_name(const std::string& name) {
  const std::string first = words_of(name).front();
  const bool counts_plural =
      first.starts_with('n') && first.ends_with('s') && first != "names";  // ntensors
  return counts_plural || name.ends_with("length") || name.ends_with("num") ||
         has_word(name, kCountWords);
}

bool is_count(const CField& field) { return is_plain_integer(field) && is_count_name(field.name); }

bool counts_rows(const CField& field) {
  return is_plain_integer(field) &&
         (has_word(field.name, "rows,nrow,nrows") ||
          (ends_with_word(field.name, "row") && has_word(field.name, "num,count")));
}

bool counts_columns(const CField& field) {
  return is_plain_integer(field) && !has_word(field.name, "ptr") &&
         (has_word(field.name, "cols,columns,ncol,ncols") ||
          (has_word(field.name, "col,column") && has_word(field.name, "num,count")));
}

bool holds_sparse_offsets(const CField& field) {
  return field.type.kind == CKind::Pointer && field.type.pointee().is_const &&
         (has_word(field.name, "indptr,rowptr,colptr") ||
          (has_word(field.name, "row,col") && has_word(field.name, "ptr,offsets")));
}

bool is_plural(const std::string& name) {
  return (name.ends_with('s') &&
          !ends_with_word(name, "nbytes,bytes,status,ndims,loss,axis,bias,success,pos")) ||
         has_word(name, "shape,data,buf,buffer,array,list");
}

ArrayLength length_of_param(const Fields& fields, size_t index, const Prose& comment) {
  const CField& array = fields[index];
  ArrayLength length = declared_length(fields, array);
  if (!length.text.empty() || array.source.find("_Outptr_") != std::string::npos) return length;
  // `out_len` is one count, and not an array that another count measures.
  const bool is_count_output = array.type.points_to(CKind::Int) && !array.type.pointee().is_const &&
                               is_count_name(array.name) &&
                               !has_word(array.name, "lengths,lens,sizes,dims") &&
                               !ends_with_word(array.name, "data,array");
  if (is_count_output) return length;
  // Several counts may be named for `size_data`, and all of them for a size.
  const std::string stem = array.name.substr(0, array.name.rfind('_'));
  const CField& next = fields[std::min(index + 1, fields.size() - 1)];
  if (is_count(next) && next.name.substr(0, next.name.rfind('_')) == stem &&
      ends_with_word(next.name, "len,length,count"))
    return counted_by(next, array);
  length = length_by_name(fields, array);
  if (length.text.empty()) length = length_in_comment(fields, array, comment);
  if (length.text.empty()) length = length_of_matrix(fields, array);
  return length.text.empty() ? length_by_position(fields, index) : length;
}

int64_t room_for(const Fields& fields, const CField& count) {
  const auto array = std::ranges::find_if(fields, [&](const CField& f) {
    return f.type.kind == CKind::Pointer && kinship(count, f) > 0 &&
           f.type.members.front().value > 0;
  });
  return array == fields.end() ? 0 : array->type.members.front().value;
}

ArrayLength length_of_received(const std::vector<CField>& fields, size_t index) {
  const CField& array = fields[index];
  const CType& type = array.name == "return" ? array.type : array.type.pointee();
  if (type.kind != CKind::Pointer || type.points_to(CKind::Record) || type.points_to(CKind::Char))
    return {};
  const CField* count = nullptr;
  for (const CField& field : fields) {
    if (field.name == "return" || !field.type.points_to(CKind::Int) ||
        field.type.pointee().is_const || !is_count_name(field.name))
      continue;
    if (count != nullptr) return {};
    count = &field;
  }
  // Among several arrays, a count is of the one beside it.
  const auto is_received = [](const CField& f) {
    return f.type.points_to(CKind::Pointer) && !f.type.pointee().is_const &&
           !f.type.pointee().points_to(CKind::Record) && !f.type.pointee().points_to(CKind::Char);
  };
  if (count == nullptr ||
      (std::ranges::count_if(fields, is_received) > 1 && std::abs(count - &array) != 1))
    return {};
  const ArrayLength length = counted_by(*count, {.type = type});
  return length.in_elements ? ArrayLength() : length;
}

}  // namespace bindsan
