// Each case must fail to compile, and the first error must hold the text in its comment.

#include "support/reference.hpp"
#include "weft/interop/lasting_view.hpp"

void misuse([[maybe_unused]] const weft::Tensor<float>& x,
            [[maybe_unused]] const weft::Tensor<int>& k) {
#if defined(MIXED_TYPES)  // different element types
  static_cast<void>(x + k);
#elif defined(FLOATING_SCALAR)   // needs a floating-point tensor
  static_cast<void>(k * 0.5);
#elif defined(FLOAT_MASK)        // a mask or a logical operand must be bool
  static_cast<void>(mask_fill(x, x, 0));
#elif defined(FLOAT_INDEX)       // an index tensor must hold integers
  static_cast<void>(select(x, 0, x));
#elif defined(MIXED_DEVICES)     // different types of device
  static_cast<void>(x + x.to(weft::test::Reference{}));
#elif defined(BRANCH_IN_FUSE)    // cannot branch on an element
  static_cast<void>(fuse([](auto v) { return v > 0 ? v : v; }, x));
#elif defined(AND_IN_FUSE)       // write & instead of &&
  static_cast<void>(fuse([](auto v) { return v > 0 && v < 1; }, x));
#elif defined(CAPTURE_IN_FUSE)   // cannot use a captured tensor
  static_cast<void>(fuse([&](auto v) { return v + x; }, x));
#elif defined(ASSIGN_TO_SLICE)   // a write to a temporary tensor would be lost
  x.slice({0}) = x;
#elif defined(FILL_SLICE)        // a write to a temporary tensor would be lost
  x.slice({0}) = 0;
#elif defined(ADD_TO_SLICE)      // a write to a temporary tensor would be lost
  x.slice({0}) += 1;
#elif defined(INTEGER_LOG)       // needs floating-point elements
  static_cast<void>(log(k));
#elif defined(MAP_OF_TEMPORARY)  // a temporary tensor would not outlast this
  static_cast<void>(weft::detail::lasting_view(x + x));
#endif
}
