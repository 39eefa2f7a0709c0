#pragma once

// Tensors to and from other libraries through DLPack, of version 0.6 or later.

#include "weft/core/hide_min_max.inc"

#include <array>
#include <bit>
#include <climits>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include <dlpack/dlpack.h>

#include "weft/weft.hpp"

#if defined(__CUDACC__)
#include "weft/cuda.hpp"
#endif

namespace weft::detail::inline WEFT_ISA {

/// `kDLBool`, which headers before 0.8 do not name.
inline constexpr std::uint8_t dlpack_bool = 6;

/// `kDLFloat8_e4m3fn` and `kDLFloat8_e5m2`, which headers before 1.1 do not name.
inline constexpr std::uint8_t dlpack_e4m3 = 10;
inline constexpr std::uint8_t dlpack_e5m2 = 12;

inline DLDataType dlpack_type(DType type) {
  std::uint8_t code = type >= DType::float16 ? kDLFloat : type >= DType::uint8 ? kDLUInt : kDLInt;
  if (type == DType::boolean) code = dlpack_bool;
  if (type == DType::bfloat16) code = kDLBfloat;
  if (is_complex(type)) code = kDLComplex;
  if (is_float8(type)) code = type == DType::float8_e4m3 ? dlpack_e4m3 : dlpack_e5m2;
  return {code, static_cast<std::uint8_t>(element_size(type) * CHAR_BIT), 1};
}

inline DType dtype_of_dlpack(DLDataType given) {
  for (std::size_t number = 0; number < dtype_count; ++number) {
    const auto type = static_cast<DType>(number);
    const DLDataType own = dlpack_type(type);
    if (own.code == given.code && own.bits == given.bits && given.lanes == 1) return type;
  }
  fail<ValueError>("from_dlpack: type code {} with {} bits and {} lanes is not supported",
                   given.code, given.bits, given.lanes);
}

/// An exported tensor's buffer, shape and strides, which live until the consumer calls the deleter.
template <class Managed>
struct DlpackExport {
  static Managed* of(DType dtype, Buffer buffer, const void* data, const Layout& layout,
                     DLDevice device) {
    auto* const self = new DlpackExport{{}, std::move(buffer), layout.shape(), layout.strides()};
    self->managed.dl_tensor = {.data = const_cast<void*>(data),
                               .device = device,
                               .ndim = layout.rank(),
                               .dtype = dlpack_type(dtype),
                               .shape = self->shape.begin(),
                               .strides = self->strides.begin(),
                               .byte_offset = 0};
    self->managed.manager_ctx = self;
    self->managed.deleter = [](Managed* released) {
      delete static_cast<DlpackExport*>(released->manager_ctx);
    };
    return &self->managed;
  }

  static Managed* of(const AnyTensor& t) {
    const auto& bytes = AnyAccess::first_bytes(t);
    return of(t.dtype(), Access::buffer(bytes), Access::input(bytes).data, bytes.layout(),
              {kDLCPU, 0});
  }

#if defined(__CUDACC__)
  /// Exports a GPU tensor. The consumer's stream is unknown, so queued work is finished first, and
  /// the memory is freed only when the whole GPU has caught up. `t` is taken by value, since a copy
  /// is safe from a live `mutable_view`.
  template <class T>
  static Managed* of(Tensor<T, Cuda> t) {
    t.device().synchronize();
    const auto owner = gpu::outlasting(gpu::Users::whole_gpu, t.device().ordinal, t.device().stream,
                                       std::make_shared<Buffer>(Access::buffer(t)));
    return of(dtype_of<T>, Buffer::borrowing(owner), Access::input(t).data, t.layout(),
              {kDLCUDA, t.device().ordinal});
  }
#endif

  Managed managed;
  Buffer buffer;
  Shape shape;
  Strides strides;
};

template <class A>
concept Exportable = TensorArg<A> || std::is_same_v<std::remove_cvref_t<A>, AnyTensor>;

/// Whether a write to one element would show nowhere else, not even in another element.
template <class T, class D>
bool is_only_owner(const Tensor<T, D>& t) {
  return Access::buffer(t).is_private() && !may_repeat_elements(t.layout());
}

inline bool is_only_owner(const AnyTensor& t) {
  return is_only_owner(AnyAccess::first_bytes(t));
}

/// Whether an argument of deduced type `A` was moved in, and no other tensor has its buffer.
template <Exportable A>
bool is_given_up(const std::remove_reference_t<A>& t) {
  return std::is_same_v<A, std::remove_cvref_t<A>> && is_only_owner(t);
}

/// Empties a moved-in argument. An export calls this function last, so that a throw leaves the
/// argument whole.
template <Exportable A>
void release_if_moved(A&& t) {
  [[maybe_unused]] const auto released = std::forward<A>(t);
}

template <class T, class D>
Tensor<T, D> copy_of(const Tensor<T, D>& t) {
  return t.clone();
}

/// A deep copy. As a template, this overload compiles `clone` for every type only where it is used.
template <std::same_as<AnyTensor> Any>
AnyTensor copy_of(const Any& t) {
  return t.visit_all([](const auto& typed) { return AnyTensor(typed.clone()); });
}

/// Takes over a producer's tensor: the deleter is called when the last owner has gone.
template <class Managed>
std::shared_ptr<const DLTensor> dlpack_owner(Managed* managed) {
  if (managed == nullptr) fail<ValueError>("from_dlpack: the pointer is null");
  const std::shared_ptr<Managed> owner(managed, [](Managed* released) {
    if (released->deleter != nullptr) released->deleter(released);
  });
#if defined(DLPACK_MAJOR_VERSION)
  if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
    if (managed->version.major != DLPACK_MAJOR_VERSION) {
      fail<ValueError>("from_dlpack: major version {} is not {}", managed->version.major,
                       DLPACK_MAJOR_VERSION);
    }
  }
#endif
  return {owner, &managed->dl_tensor};
}

/// The device's type and ordinal, as integers: a newer producer may send a type that the enum of
/// this `dlpack.h` cannot hold.
inline std::array<std::int32_t, 2> device_of(const DLTensor& given) {
  return std::bit_cast<std::array<std::int32_t, 2>>(given.device);
}

/// Checks a DLPack tensor and wraps its memory. No element is read, so the memory may be a GPU's.
inline AnyTensor wrap_dlpack(const DLTensor& given, std::shared_ptr<const void> owner) {
  constexpr const char* op = "from_dlpack";
  const DType dtype = dtype_of_dlpack(given.dtype);
  if (given.ndim < 0 || given.ndim > max_rank || (given.ndim > 0 && given.shape == nullptr)) {
    fail<ShapeError>("{}: rank {} is not from 0 to {}, or has no shape", op, given.ndim, max_rank);
  }
  Shape shape;
  Strides strides;
  for (int axis = 0; axis < given.ndim; ++axis) {
    shape.push_back(given.shape[axis]);
    if (given.strides != nullptr) strides.push_back(given.strides[axis]);
  }
  const void* const data = given.data == nullptr
                               ? nullptr
                               : static_cast<const std::byte*>(given.data) + given.byte_offset;
  const Layout layout = external_layout(op, data, element_size(dtype), part_size(dtype), shape,
                                        given.strides != nullptr ? &strides : nullptr);
  return AnyAccess::wrap(dtype, Buffer::borrowing(std::move(owner)), data, layout);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Exports a `Tensor` or an `AnyTensor` for a consumer, which may write to it and must call its
/// deleter. The elements are copied, unless `t` is moved in, is the only owner of its buffer and is
/// no broadcast.
template <detail::Exportable A>
[[nodiscard]] DLManagedTensor* to_dlpack(A&& t) {
  const bool is_given = detail::is_given_up<A>(t);
  auto* const managed =
      detail::DlpackExport<DLManagedTensor>::of(is_given ? t : detail::copy_of(t));
  detail::release_if_moved(std::forward<A>(t));
  return managed;
}

#if defined(DLPACK_MAJOR_VERSION)
/// Exports a `Tensor` or an `AnyTensor` through DLPack 1.x with no copy; the consumer must call its
/// deleter. The export is marked read-only, unless `t` is moved in, is the only owner of its buffer
/// and is no broadcast.
template <detail::Exportable A>
[[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned(A&& t) {
  const std::uint64_t flags = detail::is_given_up<A>(t) ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY;
  auto* const managed = detail::DlpackExport<DLManagedTensorVersioned>::of(t);
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  managed->flags = flags;
  detail::release_if_moved(std::forward<A>(t));
  return managed;
}
#endif

/// A tensor of the producer's type and shape over its host memory, which weft never writes to. The
/// deleter of `managed`, versioned or not, is called when the last tensor has gone, or at once on a
/// throw. Throws `DeviceError` for other memory, `ShapeError` for an invalid shape or strides, and
/// `ValueError` for a null or misaligned pointer or an unknown type or version.
template <class Managed>
[[nodiscard]] AnyTensor from_dlpack(Managed* managed) {
  const auto given = detail::dlpack_owner(managed);
  if (const auto type = detail::device_of(*given)[0]; type != kDLCPU && type != kDLCUDAHost) {
    detail::fail<DeviceError>("from_dlpack: device type {} is not host memory", type);
  }
  return detail::wrap_dlpack(*given, given);
}

#if defined(__CUDACC__)
/// A tensor of `T` over a producer's GPU memory, which must be ready for `device`'s stream. The
/// deleter of `managed` is called after the last tensor has gone, or on a throw. Throws
/// `DeviceError` if the memory is not on `device`, `ShapeError` for an invalid shape or strides,
/// and `ValueError` for a type other than `T`, a null or misaligned pointer or an unknown version.
template <Element T, class Managed>
[[nodiscard]] Tensor<T, Cuda> from_dlpack(Managed* managed, const Cuda& device) {
  const auto given = detail::dlpack_owner(managed);
  const auto [type, ordinal] = detail::device_of(*given);
  if ((type != kDLCUDA && type != kDLCUDAManaged) || ordinal != device.ordinal) {
    detail::fail<DeviceError>("from_dlpack: device {} of type {} is not GPU {}", ordinal, type,
                              device.ordinal);
  }
  // The producer may reuse the memory at once, so the queued work ends before the deleter is
  // called.
  const auto owner =
      detail::gpu::outlasting(detail::gpu::Users::stream, device.ordinal, device.stream, given);
  const auto described = detail::wrap_dlpack(*given, owner).template as<T>();
  return detail::Access::wrap(detail::Access::buffer(described), described.view().data(),
                              described.layout(), device);
}
#endif

}  // namespace weft::inline WEFT_ISA

#include "weft/core/restore_min_max.inc"
