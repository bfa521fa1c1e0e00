#include "regress/hosts/shelf.h"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <stdexcept>

struct Box {
  int64_t content = 0;
};

// The box lies at the shelf's own address.
struct Shelf {
  Box box;
};

struct Cursor {
  Shelf* shelf = nullptr;
};

struct Ticket {
  Ticket* next_free = nullptr;
};

struct Lamp {
  std::atomic<int> references = 0;
};

namespace {

std::mutex pool_mutex;
Ticket* free_tickets = nullptr;

Ticket* take_ticket() {
  const std::scoped_lock lock(pool_mutex);
  Ticket* ticket = free_tickets != nullptr ? free_tickets : new Ticket;
  free_tickets = ticket->next_free;
  return ticket;
}

}  // namespace

extern "C" {

Box* sh_box_new(int64_t content) { return new Box{content}; }

int sh_box_try_new(int64_t content, Box** box) {
  if (content < 0) return 1;
  *box = new Box{content};
  return 0;
}

void sh_box_new_into(Box** boxes_out) { *boxes_out = new Box; }

void sh_box_release(Box* box) { delete box; }

int64_t sh_box_content(Box* box) { return box->content; }

int64_t sh_box_total(Box* const* boxes, size_t count) {
  int64_t total = 0;
  for (size_t i = 0; i < count; ++i) total += boxes[i]->content;
  return total;
}

Box* sh_box_copy(Box* box) {
  sh_box_release(sh_box_new(0));
  return sh_box_new(sh_box_content(box));
}

void sh_box_split(Box* box, size_t count, Box** (*allocate)(size_t count)) {
  Box** parts = allocate(count);
  for (size_t i = 0; i < count; ++i) parts[i] = new Box(*box);
}

void sh_box_visit(Box* box, void (*visit)(Box* copy)) {
  Box copy = *box;
  visit(&copy);
}

double sh_box_weigh(int a, int b, int c, int d, int e, int f, double g, float h, double i, double j,
                    double k, double l, double m, double n, double o, Box* box) {
  errno = EDOM;
  double weight = 0;
  for (const double digit : {a, b, c, d, e, f}) weight = (weight * 2) + digit;
  for (const double digit : {g, double{h}, i, j, k, l, m, n, o}) weight = (weight * 2) + digit;
  return weight + static_cast<double>(box->content);
}

void sh_box_throw(Box* /*box*/) { throw std::runtime_error("thrown by the binding"); }

void sh_box_crash(Box* /*box*/) { std::raise(SIGSEGV); }

Shelf* sh_shelf_new(const ShelfOptions* /*options*/) { return new Shelf; }

void sh_shelf_release(Shelf* shelf) { delete shelf; }

Box* sh_shelf_box(Shelf* shelf) { return &shelf->box; }

Box* sh_shelf_empty_box(Shelf* /*shelf*/) {
  static Box empty;
  return &empty;
}

void sh_shelf_put(Shelf* shelf, Box* box) {
  shelf->box = *box;
  delete box;
}

Cursor* sh_cursor_new(Shelf* shelf) { return new Cursor{shelf}; }

void sh_cursor_release(Cursor* cursor) { delete cursor; }

Ticket* sh_ticket_new() { return take_ticket(); }

Ticket* sh_ticket_unmodelled() { return take_ticket(); }

// In no header.
Ticket* sh_ticket_undeclared() { return take_ticket(); }

void sh_ticket_release(Ticket* ticket) {
  const std::scoped_lock lock(pool_mutex);
  ticket->next_free = free_tickets;
  free_tickets = ticket;
}

Lamp* sh_lamp_get() {
  static Lamp lamp;
  ++lamp.references;
  return &lamp;
}

void sh_lamp_release(Lamp* lamp) { --lamp->references; }

const ShelfTable* sh_table() {
  static constexpr ShelfTable kTable = {.new_box = [](int64_t content) { return new Box{content}; },
                                        .release_box = [](Box* box) { delete box; }};
  return &kTable;
}
}
