#include "harness/worker/zygote.h"

#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <set>

#include "harness/support/process.h"
#include "harness/worker/protocol.h"

namespace bindsan {
namespace {

// A zygote whose children say when they prepare and when they serve, and then end.
class Zygote : public testing::Test {
 protected:
  void start(size_t spares) {
    auto [ours, theirs] = make_socket_pair(SOCK_SEQPACKET);
    zygote = fork();
    if (zygote != 0) {
      socket = std::move(ours);
      return;
    }
    ours = Descriptor();
    const int own = theirs.number();
    const auto say = [&](Signal::Kind kind) { send_signal(own, {kind, getpid()}); };
    const auto serve = [&] {
      say(Signal::Kind::Started);
      _exit(0);
    };
    fork_children(own, scratch.path(),
                  {.prepare = [&] { say(kPrepared); }, .serve = serve, .spares = spares});
  }

  void listen_until(size_t children_prepared, size_t children_dead) {
    while (prepared.size() < children_prepared || deaths < children_dead) {
      const Signal signal = receive_signal(socket.number()).value();
      if (signal.kind == kPrepared) prepared.insert(signal.value);
      if (signal.kind == Signal::Kind::Started) served.push_back(signal.value);
      if (signal.kind == Signal::Kind::Died) ++deaths;
    }
  }

  void TearDown() override {
    socket = Descriptor();
    waitpid(zygote, nullptr, 0);
  }

  static constexpr Signal::Kind kPrepared = Signal::Kind::Replied;
  TemporaryFolder scratch;
  Descriptor socket;
  pid_t zygote = 0;
  std::set<int> prepared;
  std::vector<int> served;
  size_t deaths = 0;
};

TEST_F(Zygote, SparesPrepareAheadAndOutliveTheChildBeforeThem) {
  start(/*spares=*/2);
  listen_until(3, 1);
  ASSERT_EQ(served.size(), 1);
  const std::set<int> ahead = prepared;
  for (const size_t turn : {2, 3}) {
    send_signal(socket.number(), {.kind = Signal::Kind::Fork});
    listen_until(turn + 2, turn);
    EXPECT_EQ(served.size(), turn);
  }
  EXPECT_THAT(served, testing::UnorderedElementsAreArray(ahead));
}

TEST_F(Zygote, WithNoSparesEachChildIsMadeInItsTurn) {
  start(/*spares=*/0);
  listen_until(1, 1);
  send_signal(socket.number(), {.kind = Signal::Kind::Fork});
  listen_until(2, 2);
  EXPECT_THAT(served, testing::UnorderedElementsAreArray(prepared));
}

}  // namespace
}  // namespace bindsan
