// A binding with no runtime behind it, and with one of each convention that `watch` must follow.
// Like most real ones, it checks nothing.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

struct Box;     // On the heap.
struct Shelf;   // On the heap, and holds a box.
struct Cursor;  // Must not outlive its shelf.
struct Ticket;  // From a pool: the one released last is handed out next.
struct Lamp;    // Counts references.

Box* sh_box_new(int64_t content);
// Returns 0, or 1 and leaves `box` alone if the content is negative.
int sh_box_try_new(int64_t content, Box** box);
// Writes one box, though the profile allows it room for more.
void sh_box_new_into(Box** boxes_out);
void sh_box_release(Box* box);
int64_t sh_box_content(Box* box);
int64_t sh_box_total(Box* const* boxes, size_t count);
// Calls the binding's own exports.
Box* sh_box_copy(Box* box);
void sh_box_split(Box* box, size_t count, Box** (*allocate)(size_t count));
// The visitor borrows a copy that lies on the stack.
void sh_box_visit(Box* box, void (*visit)(Box* copy));
// Sets errno, and takes more arguments of each kind than there are registers.
double sh_box_weigh(int a, int b, int c, int d, int e, int f, double g, float h, double i, double j,
                    double k, double l, double m, double n, double o, Box* box);
void sh_box_throw(Box* box);
void sh_box_crash(Box* box);

struct ShelfOptions {
  size_t size;
  Box* model;
  const char* label;  // Added in version 2.
};

Shelf* sh_shelf_new(const ShelfOptions* options);
void sh_shelf_release(Shelf* shelf);
// Borrowed from the shelf.
Box* sh_shelf_box(Shelf* shelf);
// Borrowed from the shelf, and the same for all shelves.
Box* sh_shelf_empty_box(Shelf* shelf);
// Consumes the box.
void sh_shelf_put(Shelf* shelf, Box* box);
Cursor* sh_cursor_new(Shelf* shelf);
void sh_cursor_release(Cursor* cursor);

Ticket* sh_ticket_new();
// The profile leaves this one out of the model.
Ticket* sh_ticket_unmodelled();
void sh_ticket_release(Ticket* ticket);

Lamp* sh_lamp_get();
void sh_lamp_release(Lamp* lamp);

struct ShelfTable {
  Box* (*new_box)(int64_t content);
  void (*release_box)(Box* box);
};

const ShelfTable* sh_table();
}
