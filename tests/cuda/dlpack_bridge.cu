// What dlpack_test.py calls through ctypes.

#include <weft/interop/dlpack.hpp>

/// Takes a tensor of floats that is ready for a stream, and gives twice its transpose.
extern "C" DLManagedTensor* twice_transposed(DLManagedTensor* managed, cudaStream_t stream,
                                             const void** address) {
  const auto given = weft::from_dlpack<float>(managed, weft::Cuda{0, stream});
  *address = given.view().data();
  return weft::to_dlpack((given * 2).transpose());
}
