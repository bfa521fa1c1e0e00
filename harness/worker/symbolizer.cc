#include "harness/worker/symbolizer.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cerrno>

#include "harness/support/layout.h"

namespace bindsan {

Symbolizer::Symbolizer() {
  auto [ours, theirs] = make_socket_pair(SOCK_STREAM);
  socket_ = std::move(ours);
  process_.emplace(Command{.arguments = {toolchain_folder() / "bin/llvm-symbolizer",
                                         "--output-style=JSON", "--no-debuginfod"},
                           .descriptors = {theirs.number(), theirs.number(), -1}});
}

std::string Symbolizer::read_line() {
  size_t end = 0;
  while ((end = unread_.find('\n')) == std::string::npos) {
    std::array<char, 4096> buffer{};
    const ssize_t size = recv(socket_.number(), buffer.data(), buffer.size(), 0);
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) throw std::runtime_error("llvm-symbolizer has died");
    unread_.append(buffer.data(), size);
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

std::vector<Frame> Symbolizer::look_up(const Frame& frame) {
  // The question cannot quote such a name.
  if (frame.module.empty() || frame.module.find_first_of("\"\n") != std::string::npos)
    return {frame};
  const std::string question = fmt::format("CODE \"{}\" {:#x}\n", frame.module, frame.offset);
  send(socket_.number(), question.data(), question.size(), MSG_NOSIGNAL);
  std::vector<Frame> frames;
  for (const auto& symbol :
       nlohmann::json::parse(read_line()).value("Symbol", nlohmann::json::array())) {
    Frame& named = frames.emplace_back(frame);
    named.symbol = symbol.value("FunctionName", "");
    named.line = symbol.value("Line", 0U);
    named.column = symbol.value("Column", 0U);
    if (named.line != 0) named.file = fs::path(symbol.value("FileName", "")).lexically_normal();
  }
  return frames.empty() ? std::vector{frame} : frames;
}

void Symbolizer::symbolize(Stack& stack) {
  const std::scoped_lock lock(mutex_);
  std::vector<Frame> named;
  for (const Frame& frame : stack.frames) {
    const auto [entry, is_new] = known_.try_emplace({frame.module, frame.offset});
    if (is_new) entry->second = look_up(frame);
    named.insert(named.end(), entry->second.begin(), entry->second.end());
  }
  stack.frames = std::move(named);
}

}  // namespace bindsan
