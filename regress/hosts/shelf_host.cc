// A C++ host that is linked to the shelf. Its argument names what it does, right or wrong.
#include <dlfcn.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <utility>

#include "regress/hosts/shelf.h"

extern "C" Ticket* sh_ticket_undeclared();

namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

Box* make_box() { return sh_box_new(7); }

void dispose(Box* box) { sh_box_release(box); }

void finalize(Box* box) { sh_box_release(box); }

Shelf* make_shelf() {
  const ShelfOptions options = {.size = sizeof options};
  return sh_shelf_new(&options);
}

Box* released_box() {
  Box* box = make_box();
  dispose(box);
  return box;
}

double weigh(Box* box) { return sh_box_weigh(1, 0, 1, 1, 0, 1, 1, 1, 0, 0, 1, 0, 1, 0, 1, box); }

thread_local std::array<Box*, 2> parts;

void split(Box* box) {
  sh_box_split(box, parts.size(), [](size_t /*count*/) { return parts.data(); });
}

void use_everything() {
  Box* box = make_box();
  Box* copy = sh_box_copy(box);
  sh_box_release(copy);
  require(sh_box_try_new(-1, &copy) == 1 && sh_box_try_new(1, &copy) == 0);
  split(box);
  require(sh_box_total(parts.data(), parts.size()) == 14);
  for (Box* part : parts) sh_box_release(part);
  sh_box_visit(box, [](Box* visited) { require(sh_box_content(visited) == 7); });
  errno = 0;
  require(weigh(box) == 0b101101110010101 + 7 && errno == EDOM);
  Shelf* shelf = make_shelf();
  sh_shelf_put(shelf, copy);
  require(sh_box_content(sh_shelf_box(shelf)) == 1);
  sh_cursor_release(sh_cursor_new(shelf));
  sh_shelf_release(shelf);
  sh_table()->release_box(box);
  sh_ticket_release(sh_ticket_new());
  sh_lamp_release(sh_lamp_get());
}

// Boxes are also released by other threads than their makers.
void correct_threads() {
  constexpr int kRounds = 105'000;
  std::atomic<Box*> passed = make_box();
  {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < kRounds; ++i) {
          use_everything();
          sh_box_release(passed.exchange(make_box()));
        }
      });
    }
  }
  sh_box_release(passed);
}

void correct_oddities() {
  Box* box = make_box();
  try {
    sh_box_throw(box);
  } catch (const std::runtime_error&) {
    std::thread(finalize, box).join();
  }
  for (Ticket* (*make)() : {sh_ticket_unmodelled, sh_ticket_undeclared}) {
    sh_ticket_release(sh_ticket_new());
    sh_ticket_release(make());
  }
  for (Lamp* lamp : {sh_lamp_get(), sh_lamp_get()}) sh_lamp_release(lamp);
  const std::array shelves = {make_shelf(), make_shelf()};
  Box* empty = sh_shelf_empty_box(shelves[0]);
  sh_shelf_empty_box(shelves[1]);
  sh_shelf_release(shelves[1]);
  sh_box_content(empty);
  sh_shelf_release(shelves[0]);
  ShelfOptions older;
  std::memset(&older, 0xab, sizeof older);
  older.size = offsetof(ShelfOptions, label);
  older.model = nullptr;
  sh_shelf_release(sh_shelf_new(&older));
  require(dlsym(RTLD_DEFAULT, "sh_nothing") == nullptr && dlerror() != nullptr);
}

// The box has the shelf's address, and is borrowed for longer than the ledger remembers it.
void correct_long_loan() {
  Shelf* shelf = make_shelf();
  Box* box = sh_shelf_box(shelf);
  for (int i = 0; i < 10'000; ++i) released_box();
  sh_box_content(box);
  sh_shelf_release(shelf);
}

void correct_output_at_end_of_memory() {
  constexpr size_t kPage = 4096;
  auto* pages =
      static_cast<char*>(mmap(nullptr, 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  require(mprotect(pages, kPage, PROT_READ | PROT_WRITE) == 0);
  Box** last = reinterpret_cast<Box**>(pages + kPage) - 1;
  sh_box_new_into(last);
  dispose(*last);
}

void double_release() {
  Box* box = released_box();
  // The allocator would give this one the same address.
  Box* fresh = make_box();
  std::thread(finalize, box).join();
  require(sh_box_content(fresh) == 7);
  dispose(fresh);
}

void double_release_in_child() {
  Box* box = released_box();
  if (fork() == 0) {
    finalize(box);
    _exit(0);
  }
  wait(nullptr);
}

void release_during_call() {
  static Box* box = make_box();
  sh_box_visit(box, [](Box* /*copy*/) { std::thread(finalize, box).join(); });
}

template <size_t kGarbage>
void uninitialised_options() {
  ShelfOptions options = {.size = sizeof options};
  std::memset(reinterpret_cast<char*>(&options) + kGarbage, 0xab, sizeof(void*));
  sh_shelf_release(sh_shelf_new(&options));
}

// With more arguments than there are registers.
void exec_in_child() {
  if (fork() == 0) _exit(execl("/bin/echo", "echo", "1", "2", "3", "4", "5", nullptr));
  wait(nullptr);
}

void spawn() {
  const std::array<const char*, 3> arguments = {"echo", "1 2 3 4 5", nullptr};
  pid_t child = 0;
  require(posix_spawn(&child, "/bin/echo", nullptr, nullptr, const_cast<char**>(arguments.data()),
                      environ) == 0);
  wait(nullptr);
}

void correct_in_many_children() {
  for (int i = 0; i < 300; ++i) {
    if (fork() == 0) {
      dispose(make_box());
      _exit(0);
    }
    wait(nullptr);
  }
}

using Scenario = std::pair<std::string_view, void (*)()>;

constexpr auto kScenarios = std::to_array<Scenario>({
    {"correct", use_everything},
    {"correct_long_loan", correct_long_loan},
    {"correct_output_at_end_of_memory", correct_output_at_end_of_memory},
    {"correct_oddities", correct_oddities},
    {"correct_threads", correct_threads},
    {"correct_in_many_children", correct_in_many_children},
    {"become_nobody", [] { require(setuid(65534) == 0); }},
    {"close_descriptors",
     [] {
       for (int descriptor = 3; descriptor < 1024; ++descriptor) close(descriptor);
     }},
    {"exec_in_child", exec_in_child},
    {"spawn", spawn},
    {"double_release", double_release},
    {"double_release_in_child", double_release_in_child},
    {"double_release_by_table",
     [] {
       Box* box = sh_table()->new_box(1);
       sh_table()->release_box(box);
       sh_table()->release_box(box);
     }},
    {"double_release_from_pool",
     [] {
       sh_ticket_release(sh_ticket_new());
       Ticket* ticket = sh_ticket_new();
       sh_ticket_release(ticket);
       sh_ticket_release(ticket);
     }},
    {"double_release_of_shared",
     [] {
       Lamp* lamp = sh_lamp_get();
       for (Lamp* reference : {lamp, sh_lamp_get(), lamp}) sh_lamp_release(reference);
     }},
    {"release_of_consumed",
     [] {
       Box* box = make_box();
       sh_shelf_put(make_shelf(), box);
       dispose(box);
     }},
    {"use_on_the_stack", [] { weigh(released_box()); }},
    {"use_in_array",
     [] {
       split(make_box());
       dispose(parts[1]);
       sh_box_total(parts.data(), parts.size());
     }},
    {"use_after_failed_output",
     [] {
       Box* box = released_box();
       sh_box_try_new(-1, &box);
       sh_box_content(box);
     }},
    {"borrowed_release", [] { dispose(sh_shelf_box(make_shelf())); }},
    {"stack_release", [] { sh_box_visit(make_box(), dispose); }},
    {"wrong_type", [] { sh_shelf_box(reinterpret_cast<Shelf*>(make_box())); }},
    {"release_during_call", release_during_call},
    {"parent_before_cursor",
     [] {
       Shelf* shelf = make_shelf();
       sh_cursor_new(shelf);
       sh_shelf_release(shelf);
     }},
    {"parent_before_use",
     [] {
       Shelf* shelf = make_shelf();
       Box* box = sh_shelf_box(shelf);
       sh_shelf_release(shelf);
       sh_box_content(box);
     }},
    {"garbage_string", uninitialised_options<offsetof(ShelfOptions, label)>},
    {"garbage_handle", uninitialised_options<offsetof(ShelfOptions, model)>},
    {"leak",
     [] {
       for (int i = 0; i < 3; ++i) make_box();
       make_shelf();
     }},
    {"crash", [] { sh_box_crash(make_box()); }},
});

}  // namespace

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const auto* scenario = std::ranges::find(kScenarios, argv[i], &Scenario::first);
    require(scenario != kScenarios.end());
    scenario->second();
  }
}
