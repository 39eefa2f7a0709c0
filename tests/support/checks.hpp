#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"
#include "weft/weft.hpp"

// Lists of types for TEMPLATE_TEST_CASE.
#define WEFT_INTEGERS i8, i16, i32, i64, u8, u16, u32, u64
#define WEFT_NUMBERS WEFT_INTEGERS, float, double
#define WEFT_ELEMENTS bool, WEFT_NUMBERS
#define WEFT_HALVES float16, bfloat16
#define WEFT_COMPLEXES c64, c128
#define WEFT_SIZES u8, i16, float, double

namespace weft::test {

using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using c64 = std::complex<float>;
using c128 = std::complex<double>;

template <class T>
constexpr T lowest = std::numeric_limits<T>::lowest();
template <class T>
constexpr T highest = std::numeric_limits<T>::max();

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();

/// The elements of a tensor on any device, where the host can read them.
struct Elements {
  template <class T, class D>
  Elements(const Tensor<T, D>& t) : tensor(held(on_host(t))) {}
  Elements(AnyTensor t) : tensor(std::move(t)) {}

  AnyTensor tensor;

 private:
  /// The reference device's memory is the host's too.
  template <class T, class D>
  static AnyTensor held(Tensor<T, D> t) {  // NOLINT(performance-unnecessary-value-param)
    return detail::AnyAccess::wrap(dtype_of<T>, detail::Access::buffer(t), t.view().data(),
                                   t.layout());
  }
};

/// Whether two tensors agree, or else where they do not. Catch2 prints it.
struct Verdict {
  explicit operator bool() const { return difference.empty(); }
  friend std::ostream& operator<<(std::ostream& out, const Verdict& verdict) {
    return out << verdict.difference;
  }

  std::string difference;
};

/// The same type, shape and values, with zeros of the same sign. NaN matches NaN.
Verdict identical(const Elements& actual, const Elements& expected);

/// The same type and shape, and values within a relative `tolerance`.
Verdict near(const Elements& actual, const Elements& expected, double tolerance);

template <class T>
Verdict is(const Tensor<T>& actual, const std::type_identity_t<Tensor<T>>& expected) {
  return identical(actual, expected);
}

/// The message of the `E` that `f` throws, or "no error".
template <class E>
std::string message_of(FunctionRef<void()> f) {
  try {
    f();
  } catch (const E& error) {
    return error.what();
  }
  return "no error";
}

/// The message of the error that an expression throws.
#define WEFT_ERROR(Error, ...) message_of<Error>([&] { static_cast<void>(__VA_ARGS__); })

/// The same memory, as a tensor of the reference device. Anything else is passed on.
template <class A>
auto on_reference(const A& arg) {
  return arg;
}

template <class T>
Tensor<T, Reference> on_reference(const Tensor<T>& t) {
  const auto host = on_host(t);
  return detail::Access::wrap(Buffer::borrowing(host), host.view().data(), t.layout(), Reference{});
}

/// Whether `op` gives the same on the device under test as on the reference device.
template <class Op, class... Args>
Verdict agrees(const Op& op, const Args&... args) {
  const Elements actual = op(args...);
#if defined(__CUDACC__) && defined(WEFT_COMPILED)
  // The library gives a .cu file the CPU's vector kernels, so the GPU must agree with those too.
  if (Verdict on_cpu = identical(actual, op(on_host(args)...)); !on_cpu) return on_cpu;
#endif
  return identical(actual, op(on_reference(args)...));
}

/// Likewise, but with zeros of either sign, which is all that the order of an exact sum can change.
template <class Op, class... Args>
Verdict has_same_sums(const Op& op, const Args&... args) {
  const Elements actual = op(args...);
#if defined(__CUDACC__) && defined(WEFT_COMPILED)
  if (Verdict on_cpu = near(actual, op(on_host(args)...), 0); !on_cpu) return on_cpu;
#endif
  return near(actual, op(on_reference(args)...), 0);
}

/// An overloaded function as a callable, for `agrees`.
#define WEFT_OP(...) [](auto&&... args) { return __VA_ARGS__(args...); }

/// Sets the number of threads until it ends.
class ThreadCount {
 public:
  explicit ThreadCount(int count) { set_num_threads(count); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount() { set_num_threads(before_); }  // NOLINT(bugprone-exception-escape)

 private:
  int before_ = num_threads();
};

/// Runs the shares of every op backward on the calling thread. The pool may leave a small op to one
/// thread, but with this each split is sure to be made.
class BackwardExecutor : public Executor {
 public:
  BackwardExecutor() { set_executor(this); }
  BackwardExecutor(const BackwardExecutor&) = delete;
  BackwardExecutor& operator=(const BackwardExecutor&) = delete;
  ~BackwardExecutor() override { set_executor(nullptr); }

  void run(int count, FunctionRef<void(int)> task) override {
    while (count > 0) task(--count);
  }
};

/// Calls `body` for each awkward shape, `rounds` times with 1, 2 and 7 threads in turn.
void sweep(FunctionRef<void(Samples&, const Shape&)> body, int rounds = 3);

/// A 1-D tensor repeated past any vector's width and past the threshold for threads.
template <class T>
Tensor<T> lengthened(const Tensor<T>& t) {
  return repeat_dim(t, 0, 140001 / t.size());
}

/// Whether `op` of some 1-D literals is `expected`, also when they are long.
template <class Op, class R, class... Ts>
Verdict gives(const Op& op, const Tensor<R>& expected, const Tensor<Ts>&... args) {
  const Verdict verdict = is(op(args...), expected);
  return verdict ? is(op(lengthened(args)...), lengthened(expected)) : verdict;
}

/// Whether each element of `actual` is `f` of those of some tensors of its shape.
template <class R, class F, class... Ts>
Verdict is_each(const Tensor<R>& actual, const F& f, const Tensor<Ts>&... args) {
  auto expected = weft::empty<R>(actual.shape());
  Reference::map([&](Ts... values) { return static_cast<R>(f(values...)); },
                 Operand<R>{expected.mutable_view().data(), expected.layout()},
                 Operand<const Ts>{origin_of(on_host(args)), args.layout()}...);
  return identical(actual, expected);
}

}  // namespace weft::test
