#include "bench/forward/cuda.h"

namespace bindsan::bench {

const Cuda& cuda() {
  static const Cuda absent;
  return absent;
}

}  // namespace bindsan::bench
