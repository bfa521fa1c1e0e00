// A host of slab.h that is built without frame pointers. Usage: slab-host SCENARIO
// The tests find its lines by their comments.
#include <string_view>

#include "regress/hosts/slab.h"

namespace {

// A wrapper with a name that gives nothing away.
class Block {
 public:
  explicit Block(int64_t bytes) : handle_(slab_new(bytes)) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { slab_release(handle_); }

  Slab* handle() const { return handle_; }

 private:
  Slab* handle_;
};

// NOLINTBEGIN(bugprone-unused-return-value): the leaks are the point.
void leak() {
  for (int i = 0; i < 5; ++i) {
    const Block spike(100'000);  // spike
    new Block(4);                // small
    new Block(3000);             // large
  }
  new Block(4);  // twin
  new Block(4);  // twin
}
// NOLINTEND(bugprone-unused-return-value)

void share() {
  Slab* first = slab_new(1000);  // first
  slab_view(first);              // second
  slab_view(first);              // third
  slab_release(first);
  slab_resize(slab_new(0), 500);  // resized
}

void use_device() {
  slab_release(slab_on_device(7000));
  slab_on_device(300);  // device
  slab_new(20);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view scenario = argc > 1 ? argv[1] : "";
  if (scenario == "leak") leak();
  if (scenario == "share") share();
  if (scenario == "device") use_device();
}
