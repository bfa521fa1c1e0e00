// Where a run puts its tensors.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace bindsan {

enum class Device : uint8_t {
  Cpu,
  StandIn,  // Poses as CUDA, computes on the CPU, and hides its memory from the host.
  Cuda,
  CudaSanitizer,  // CUDA under compute-sanitizer.
};

// Findings are stored with these names.
constexpr std::array<std::string_view, 4> kDeviceNames = {"cpu", "stand-in", "cuda",
                                                          "cuda-sanitizer"};

constexpr std::string_view name_of(Device device) {
  return kDeviceNames.at(static_cast<size_t>(device));
}

// Throws InputError.
Device device_named(std::string_view name);

constexpr bool is_gpu(Device device) { return device >= Device::Cuda; }

// How many times as long as on a CPU a call may take. A GPU loads each kernel on its first use.
constexpr int slowness_of(Device device) {
  if (device == Device::CudaSanitizer) return 40;
  return device == Device::Cuda ? 10 : 1;
}

}  // namespace bindsan
