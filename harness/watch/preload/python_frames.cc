#include "harness/watch/preload/python_frames.h"

#include <dlfcn.h>

#include <map>
#include <mutex>
#include <optional>

#include "harness/watch/preload/modules.h"

namespace bindsan::watch {
namespace {

struct Object;

// All but `text_of` are of the stable ABI.
struct Python {
  template <typename Function>
  Function* find(const char* name) {
    void* address = real_dlsym()(RTLD_DEFAULT, name);
    is_complete = is_complete && address != nullptr;
    dlerror();
    return reinterpret_cast<Function*>(address);
  }

  bool is_complete = true;
  void* (*own_state)() = find<void*()>("PyGILState_GetThisThreadState");
  int (*lock)() = find<int()>("PyGILState_Ensure");
  void (*unlock)(int) = find<void(int)>("PyGILState_Release");
  Object* (*top_frame)(void*) = find<Object*(void*)>("PyThreadState_GetFrame");
  Object* (*caller_of)(Object*) = find<Object*(Object*)>("PyFrame_GetBack");
  Object* (*code_of)(Object*) = find<Object*(Object*)>("PyFrame_GetCode");
  int (*line_of)(Object*) = find<int(Object*)>("PyFrame_GetLineNumber");
  Object* (*attribute)(Object*,
                       const char*) = find<Object*(Object*, const char*)>("PyObject_GetAttrString");
  const char* (*text_of)(Object*) = find<const char*(Object*)>("PyUnicode_AsUTF8");
  void (*take_error)(Object**, Object**,
                     Object**) = find<void(Object**, Object**, Object**)>("PyErr_Fetch");
  void (*set_error)(Object*, Object*,
                    Object*) = find<void(Object*, Object*, Object*)>("PyErr_Restore");
  void (*keep)(Object*) = find<void(Object*)>("Py_IncRef");
  void (*drop)(Object*) = find<void(Object*)>("Py_DecRef");
};

const Python& python() {
  static const Python functions;
  return functions;
}

// Empty if there is no such attribute.
std::string text_attribute(Object* code, const char* name) {
  std::array<Object*, 3> error{};
  python().take_error(error.data(), &error[1], &error[2]);
  Object* value = python().attribute(code, name);
  const char* text = value != nullptr ? python().text_of(value) : nullptr;
  std::string copy = text != nullptr ? text : "";
  python().drop(value);
  python().set_error(error[0], error[1], error[2]);
  return copy;
}

std::string frame_text(Object* code, int line) {
  const std::string file = text_attribute(code, "co_filename");
  std::string name = text_attribute(code, "co_qualname");
  if (name.empty()) name = text_attribute(code, "co_name");
  const char end = Journal::kFieldEnd;
  return file + end + name + end + file + end + std::to_string(line);
}

uint32_t place_of(Object* frame, const std::function<uint32_t(std::string_view)>& save) {
  // Never destroyed, since finalizers may run while the process exits.
  static auto& known = *new std::map<std::pair<Object*, int>, uint32_t>;
  static std::mutex mutex;  // An interpreter need not have a lock of its own.
  const std::pair key(python().code_of(frame), python().line_of(frame));
  python().drop(key.first);
  {
    const std::scoped_lock lock(mutex);
    if (const auto found = known.find(key); found != known.end()) return found->second;
  }
  // So that no other code gets its address.
  python().keep(key.first);
  const uint32_t place = save(frame_text(key.first, key.second));
  const std::scoped_lock lock(mutex);
  return known[key] = place;
}

}  // namespace

bool has_python() { return python().is_complete; }

Journal::Description python_frames(const std::function<uint32_t(std::string_view)>& save) {
  Journal::Description description{};
  void* state = python().own_state();
  if (state == nullptr) return description;
  // ctypes has let go of the interpreter's lock, and will take it again after the call.
  const int lock = python().lock();
  Object* frame = python().top_frame(state);
  while (frame != nullptr && description.depth < description.frames.size()) {
    description.frames[description.depth++] = place_of(frame, save);
    python().drop(std::exchange(frame, python().caller_of(frame)));
  }
  python().drop(frame);
  python().unlock(lock);
  return description;
}

}  // namespace bindsan::watch
