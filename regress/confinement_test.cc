// Fuzzed code reaches no network, and writes nowhere, whenever and by whatever name it runs.
#include <arpa/inet.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include "harness/worker/confinement.h"
#include "regress/command_line.h"

namespace bindsan {
namespace {

// A socket of this test's own, on the loopback address.
class Listener {
 public:
  explicit Listener(int type) : socket_(socket(AF_INET, type | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(socket_.number(), reinterpret_cast<sockaddr*>(&address), size), 0);
    getsockname(socket_.number(), reinterpret_cast<sockaddr*>(&address), &size);
    if (type == SOCK_STREAM) listen(socket_.number(), 1);
    port_ = ntohs(address.sin_port);
  }

  int port() const { return port_; }
  bool was_reached() const {
    pollfd event{.fd = socket_.number(), .events = POLLIN};
    return poll(&event, 1, 0) > 0;
  }

 private:
  Descriptor socket_;
  int port_ = 0;
};

class Confinement : public CommandLine {
 protected:
  Arguments reaching_target(const Arguments& flags = kFuzzingFlags) const {
    return built_target("extern \"C\" void add(int n);", R"(
        #include <arpa/inet.h>
        #include <fcntl.h>
        #include <unistd.h>
        static void reach(int type, int port) {
          sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
          const int line = socket(AF_INET, type | SOCK_NONBLOCK, 0);
          connect(line, reinterpret_cast<sockaddr*>(&address), sizeof address);
          send(line, "x", 1, MSG_NOSIGNAL);
          close(line);
        }
        extern "C" void add(int) {
          reach(SOCK_STREAM, STREAM_PORT);
          reach(SOCK_DGRAM, DATAGRAM_PORT);
          close(creat(VICTIM, 0600));
        }
        static int at_load = (add(0), 0);)",
                        flags + Arguments{fmt::format("-DSTREAM_PORT={}", stream.port()),
                                          fmt::format("-DDATAGRAM_PORT={}", datagrams.port()),
                                          fmt::format("-DVICTIM={:?}", victim.string())});
  }

  void expect_nothing_reached() const {
    EXPECT_FALSE(stream.was_reached());
    EXPECT_FALSE(datagrams.was_reached());
    if (can_confine()) EXPECT_FALSE(fs::exists(victim));
  }

  const Listener stream{SOCK_STREAM};
  const Listener datagrams{SOCK_DGRAM};
  const fs::path victim = folder.path() / "victim";
};

TEST_F(Confinement, WithoutItTheLibraryGetsThrough) {
  run_command({"/usr/bin/env", "LD_PRELOAD=" + reaching_target({}).back(), "true"});
  EXPECT_TRUE(stream.was_reached() && datagrams.was_reached() && fs::exists(victim));
}

TEST_F(Confinement, HoldsForCallsAndConstructors) {
  EXPECT_EQ(fuzz(reaching_target(), "20").exit_code, 0);
  expect_nothing_reached();
}

TEST_F(Confinement, HoldsInTheLibFuzzerTarget) {
  const fs::path file = folder.path() / "target";
  bindsan(Arguments{"scan", "--write-target", file} + reaching_target());
  fs::create_directories(out / "corpus");
  const CommandResult result = run_command({"/usr/bin/env", "-C", out, "TMPDIR=" + out.string(),
                                            fs::path(BINDSAN_BIN_FOLDER) / "bindsan-fuzz",
                                            "--target=" + file.string(), "-runs=20", "corpus"});
  EXPECT_EQ(result.exit_code, 0) << result.errors;
  EXPECT_FALSE(fs::is_empty(out / "corpus"));
  expect_nothing_reached();
}

}  // namespace
}  // namespace bindsan
