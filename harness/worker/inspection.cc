#include "harness/worker/inspection.h"

#include <dlfcn.h>
#include <unistd.h>

#include "harness/exec/library.h"
#include "harness/support/error.h"
#include "harness/worker/confinement.h"

namespace bindsan {
namespace {

std::string take(const std::string& step) {
  if (step.starts_with('/')) {
    preload(step);
    return "";
  }
  const bool is_number = step.starts_with('#');
  const std::string name = step.substr(is_number ? 1 : 0);
  void* function = dlsym(RTLD_DEFAULT, name.c_str());
  if (function == nullptr) throw InputError("nothing that it loads has the function {}", name);
  return is_number ? std::to_string(reinterpret_cast<uint64_t (*)()>(function)())
                   : reinterpret_cast<const char* (*)()>(function)();
}

}  // namespace

void inspect(const fs::path& scratch, const std::vector<std::string>& steps) {
  constexpr unsigned kMostSeconds = 120;
  alarm(kMostSeconds);
  std::string answer;
  int status = 0;
  try {
    confine_to({scratch}, Device::Cpu);
    limit_disk_use();
    fs::current_path(scratch);
    for (const std::string& step : steps) answer += take(step);
  } catch (const InputError& error) {
    answer = error.what();
    status = 1;
  }
  write_file(scratch / kAnswerFile, answer);
  _exit(status);
}

}  // namespace bindsan
