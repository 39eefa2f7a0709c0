#pragma once

// cuDNN's graph API, whose plans start sooner than its legacy calls do.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include <cudnn.h>

#include "weft/core/half.hpp"
#include "weft/cuda/runtime/queue.hpp"

namespace weft::detail::gpu {

inline void require_dnn(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS)
    fail<DeviceError>("cuda: cuDNN failed: {}", cudnnGetErrorString(status));
}

template <FloatElement T>
inline constexpr cudnnDataType_t dnn_type = std::is_same_v<T, double>    ? CUDNN_DATA_DOUBLE
                                            : std::is_same_v<T, float>   ? CUDNN_DATA_FLOAT
                                            : std::is_same_v<T, float16> ? CUDNN_DATA_HALF
                                                                         : CUDNN_DATA_BFLOAT16;

/// A backend descriptor of the graph API. Set attributes on it, finalize it, and only then read
/// others.
class Descriptor {
  using Name = cudnnBackendAttributeName_t;
  using Type = cudnnBackendAttributeType_t;

 public:
  explicit Descriptor(cudnnBackendDescriptorType_t kind) {
    cudnnBackendDescriptor_t made = nullptr;
    require_dnn(cudnnBackendCreateDescriptor(kind, &made));
    own_.reset(made, &cudnnBackendDestroyDescriptor);
  }

  [[nodiscard]] cudnnBackendDescriptor_t get() const { return own_.get(); }

  template <class V>
  Descriptor& with(Name name, Type type, V value) {
    return with_many(name, type, 1, &value);
  }

  Descriptor& with(Name name, std::span<const std::int64_t> values) {
    return with_many(name, CUDNN_TYPE_INT64, std::ssize(values), values.data());
  }

  Descriptor& with(Name name, const Descriptor& part) { return with(name, {&part, 1}); }

  Descriptor& with(Name name, std::span<const Descriptor> parts) {
    std::vector<cudnnBackendDescriptor_t> given;
    for (const Descriptor& part : parts) given.push_back(parts_.emplace_back(part).get());
    return with_many(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::ssize(given), given.data());
  }

  Descriptor& with_many(Name name, Type type, std::int64_t count, const void* values) {
    require_dnn(cudnnBackendSetAttribute(get(), name, type, count, values));
    return *this;
  }

  /// Finalizes the descriptor. Returns false if cuDNN does not support what it describes.
  [[nodiscard]] bool try_to_finish() { return cudnnBackendFinalize(get()) == CUDNN_STATUS_SUCCESS; }

  Descriptor& finished() {
    require_dnn(cudnnBackendFinalize(get()));
    return *this;
  }

  /// Up to `most` values of an attribute.
  template <class V>
  [[nodiscard]] std::vector<V> values(Name name, Type type, std::size_t most) const {
    std::vector<V> found(most);
    found.resize(std::min(read(name, type, most, found.data()), most));
    return found;
  }

  /// Up to `most` descriptors of a `kind` that are an attribute's values. cuDNN fills in blank ones
  /// that the caller has created.
  [[nodiscard]] std::vector<Descriptor> parts(Name name, cudnnBackendDescriptorType_t kind,
                                              std::size_t most) const {
    std::vector<Descriptor> found;
    std::vector<cudnnBackendDescriptor_t> blanks;
    while (found.size() < most) blanks.push_back(found.emplace_back(kind).get());
    const std::size_t count = read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, blanks.data());
    while (found.size() > count) found.pop_back();
    for (Descriptor& part : found) part.parts_.push_back(*this);
    return found;
  }

  [[nodiscard]] std::size_t count_parts(Name name) const {
    return read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, nullptr);
  }

 private:
  std::size_t read(Name name, Type type, std::size_t most, void* values) const {
    std::int64_t count = 0;
    require_dnn(cudnnBackendGetAttribute(get(), name, type, static_cast<std::int64_t>(most), &count,
                                         values));
    return static_cast<std::size_t>(count);
  }

  /// The descriptors that cuDNN may refer to for as long as this one exists.
  std::vector<Descriptor> parts_;
  std::shared_ptr<void> own_;
};

}  // namespace weft::detail::gpu
