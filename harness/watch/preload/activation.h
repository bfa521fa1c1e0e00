// One call across the boundary while it runs: the host's call of the binding, or the binding's call
// of a callback. Each keeps the ledger in step with the handles that pass in either direction.
#pragma once

#include <memory_resource>

#include "harness/watch/preload/fields.h"
#include "harness/watch/preload/watcher.h"

namespace bindsan::watch {

// Calls a function that releases a handle. If that frees the handle's block, the ledger gets it.
void invoke_release(LiveLedger& ledger, const LiveLedger::Id& id, void* function,
                    Registers& registers, size_t stack_words = 0);

class Activation {
 public:
  // `callback` is a parameter of `routine`, or null for a call of the routine itself.
  Activation(Watcher& watcher, const Routine& routine, const Param* callback, Registers& registers);
  Activation(const Activation&) = delete;
  Activation& operator=(const Activation&) = delete;
  // An exception may pass through, so this is what ends the uses of the arguments.
  ~Activation();

  void call_binding(void* function);
  void call_host(void* function);
  bool is_callback() const { return callback_ != nullptr; }
  const Event& event() const { return event_; }

 private:
  enum class Outcome : uint8_t { Succeeded, Failed, Unknown };

  // Among the results of a call.
  enum class Position : uint8_t {
    Listed,
    Leading,   // In an array of a constant length, which profiles use for "room enough".
    Optional,  // Has one of its own, and may be left unwritten.
    Required,  // Has one of its own, and is written if the call succeeds.
  };

  // A place that the call may write handles to, with what it held before.
  struct Slot {
    const Type* type;
    std::byte* place;
    uint64_t before;
    Position position;

    bool is_single() const { return position >= Position::Optional; }
  };

  struct GivenUp {
    LiveLedger::Id id;
    int type;
  };

  void check_inputs();
  void check_handles(const Param& param);
  void check_handle(const Param& param, const Type& type, uint64_t value);
  uint32_t uses_on_this_thread(uint64_t value) const;
  void report(Incident& incident);
  void prepare_outputs();
  void add_slots(const Type& type, std::byte* first, size_t count, Position position);
  void invoke(void* function);
  uint64_t stress_call();
  void check_handles_again();
  bool hold_back_release(void* function);
  Outcome outcome() const;
  void take_outputs(Outcome outcome);
  bool take_slot(const Slot& slot, Outcome outcome);
  void take(const Type& type, std::byte* place, bool is_single);
  void begin_unseen();

  Watcher& watcher_;
  LiveLedger& ledger_;
  const Routine& routine_;
  const Param* callback_;
  Registers& registers_;
  Fields arguments_;
  Activation* outer_;
  Event event_;
  int host_errno_;
  bool gives_unseen_handles_ = false;
  bool passes_handles_ = false;
  Misuse misuse_ = Misuse::None;  // The last that it has reported.
  LiveLedger::Id first_result_;
  std::optional<RecordedCall> recorded_;

  // Enough that most calls allocate nothing.
  std::array<std::byte, 1024> storage_;
  std::pmr::monotonic_buffer_resource memory_{storage_.data(), storage_.size()};
  std::pmr::vector<LiveLedger::Id> uses_{&memory_};
  std::pmr::vector<GivenUp> given_up_{&memory_};
  std::pmr::vector<Slot> slots_{&memory_};
};

}  // namespace bindsan::watch
