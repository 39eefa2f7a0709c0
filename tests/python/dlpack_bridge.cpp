// What dlpack_test.py calls through ctypes: one tensor that weft holds, and ways in and out of it.

#include <weft/interop/dlpack.hpp>

namespace {

weft::AnyTensor held;

}  // namespace

extern "C" {

void hold(DLManagedTensor* managed) {
  held = weft::from_dlpack(managed);
}

DLManagedTensor* share() {
  return weft::to_dlpack(held);
}

DLManagedTensor* give_up() {
  return weft::to_dlpack(std::move(held));
}

#if defined(DLPACK_MAJOR_VERSION)
void hold_versioned(DLManagedTensorVersioned* managed) {
  held = weft::from_dlpack(managed);
}

DLManagedTensorVersioned* share_versioned() {
  return weft::to_dlpack_versioned(held);
}

DLManagedTensorVersioned* give_up_versioned() {
  return weft::to_dlpack_versioned(std::move(held));
}
#endif

void release() {
  held = {};
}

/// A new tensor of 0 to 5 as `[2, 3]`, transposed and with its rows reversed.
void make() {
  held = weft::arange<float>(6).reshape({2, 3}).transpose().flip(0);
}

void add_one() {
  auto t = held.as<float>();
  held = {};
  held = t += 1;
}

const void* address() {
  return held.visit_all([](const auto& t) -> const void* { return t.view().data(); });
}
}
