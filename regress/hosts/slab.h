// A binding of libtorch's storage, for the memory profile and for --stress. A handle is laid out as
// an at::Tensor of bytes is.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

struct Slab;

// Full of ones.
Slab* slab_new(int64_t bytes);
// The same, but the profile leaves it out of the model.
Slab* slab_unmodelled(int64_t bytes);
// On a device whose allocator keeps all that is freed.
Slab* slab_on_device(int64_t bytes);
// Shares the storage.
Slab* slab_view(Slab* slab);
// Keeps `data` until it calls the deleter, which may be null.
Slab* slab_over(uint8_t* data, size_t count, void (*deleter)(void* data));
// Calls the deleter at once.
Slab* slab_copy_of(uint8_t* data, size_t count, void (*deleter)(void* data));
void slab_release(Slab* slab);

void slab_resize(Slab* slab, int64_t bytes);
int64_t slab_sum(Slab* slab);
int64_t slab_sum_with(Slab* slab, Slab* other);
int64_t slab_size(Slab* slab);
// How many slabs the binding has not been told to release.
int64_t slab_count();

void slab_set_listener(void (*listener)(int64_t size));
void slab_notify(Slab* slab);
}
