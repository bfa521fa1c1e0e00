#include "harness/infer/lengths.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/api/model.h"
#include "harness/infer/cues.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;

bool is_count_name(const std::string& name) {
  const std::vector<std::string> words = words_of(name);
  const bool counts_plural =
      words.size() == 1 && name.starts_with('n') && name.ends_with('s');  // ntensors
  return counts_plural || name.ends_with("length") ||
         has_word(
             name,
             "count,len,length,size,sz,num,n,rank,ndim,ndims,capacity,cap,max,bytes,nbytes,numel");
}

bool is_count(const CField& field) {
  return field.name != "return" && field.type.kind == CKind::Int && field.type.members.empty() &&
         is_count_name(field.name);
}

// "numDims" and "dims_len" belong to "dims".
bool is_named_for(const CField& count, const CField& array) {
  const std::string stem = words_of(array.name).front();
  return has_word(count.name, stem) || count.name == "n" + stem;
}

// "kernel_size" and "num_groups" say something of their own.
bool is_anonymous(const CField& count) {
  return std::ranges::all_of(words_of(count.name), [](const std::string& word) {
    return is_count_name(word) ||
           has_word(word, "byte,in,of,elements,items,dim,dims,axis,buf,buffer,data");
  });
}

ArrayLength counted_by(const CField& count, const CField& array) {
  const bool in_bytes = has_word(count.name, "byte,bytes,nbytes");
  // A count of elements says nothing about the size of an untyped buffer.
  if (array.type.points_to(CKind::Void) && !in_bytes &&
      !has_word(count.name, "size,sz,len,length,cap,capacity"))
    return {};
  return {.text = count.name, .in_bytes = in_bytes};
}

bool may_be_array(const CField& field) {
  return field.type.kind == CKind::Pointer && !field.type.points_to(CKind::Function) &&
         (!field.type.points_to(CKind::Record) || !field.type.pointee().members.empty()) &&
         field.type.names.empty();
}

}  // namespace

Reading ArrayLength::settings() const {
  Reading reading{{"length", text}};
  if (in_bytes) reading["bytes"] = true;
  return reading;
}

bool is_plural(const std::string& name) {
  return (name.ends_with('s') &&
          !ends_with_word(name, "nbytes,bytes,status,ndims,loss,axis,bias,success")) ||
         has_word(name, "shape,data,buf,buffer,array,list");
}

ArrayLength length_of_param(const std::vector<CField>& fields, size_t index) {
  const CField& array = fields[index];
  if (const std::string name = array.annotated_length(); index_by_name(fields, name) != kNone) {
    return {.text = name,
            .in_bytes = array.source.find("_bytes_") != std::string::npos,
            .is_stated = true};
  }
  if (const int64_t declared = array.type.members.front().value; declared > 0) {
    return {.text = std::to_string(declared), .is_stated = true};
  }
  if (array.source.find("_Outptr_") != std::string::npos) return {};

  const auto named = std::ranges::find_if(
      fields, [&](const CField& f) { return is_count(f) && is_named_for(f, array); });
  if (named != fields.end()) return counted_by(*named, array);
  if (index + 1 < fields.size() && is_count(fields[index + 1]) && is_anonymous(fields[index + 1])) {
    return counted_by(fields[index + 1], array);
  }
  // One that comes before, unless it belongs to the array before that.
  if (index > 0 && is_count(fields[index - 1]) && is_anonymous(fields[index - 1]) &&
      is_plural(array.name) && (index == 1 || !may_be_array(fields[index - 2]))) {
    return counted_by(fields[index - 1], array);
  }
  const auto rank = std::ranges::find_if(
      fields, [](const CField& f) { return is_count(f) && has_word(f.name, "rank,ndim,ndims"); });
  return rank != fields.end() && has_word(array.name, "shape,sizes,dims,strides")
             ? counted_by(*rank, array)
             : ArrayLength();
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
  return count != nullptr ? counted_by(*count, {.type = type}) : ArrayLength();
}

}  // namespace bindsan
