// Each case must fail to compile, and the first error must hold the text in its comment.

#include <weft/cuda.hpp>

void misuse([[maybe_unused]] const weft::Tensor<float, weft::Cuda>& x) {
#if defined(PLAIN_CALLABLE)  // a plain callable runs only on the host
  static_cast<void>(map_elements([](float v) { return v; }, x));
#elif defined(FOR_EACH_TAD)      // a plain callable runs only on the host
  for_each_tad(x, 0, [](auto, auto) {});
#elif defined(DEVICE_ITERATION)  // only host tensors can be iterated
  static_cast<void>(*x.begin());
#elif defined(WITH_CPU)          // different types of device
  static_cast<void>(x + x.to(weft::Cpu{}));
#elif defined(TILE_OF_A_VIEW)    // make a TensorMap
  x.view().store(x.data(), {0, 0});
#elif defined(MAP_OF_CONST)      // a const tensor gives a TensorMap<const T>
  static_cast<void>(weft::TensorMap<float, 1>(x, {4}));
#endif
}
