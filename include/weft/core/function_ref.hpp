#pragma once

#include <type_traits>

namespace weft {

template <class Signature>
class FunctionRef;

/// A reference to a callable, which must outlive it. Unlike `std::function` it never allocates.
template <class R, class... Args>
class FunctionRef<R(Args...)> {
 public:
  /// Refers to `f`, without copying it.
  template <class F>
    requires(!std::is_same_v<F, FunctionRef> && std::is_invocable_v<const F&, Args...>)
  FunctionRef(const F& f)
      : callable_(&f), call_([](const void* callable, Args... args) -> R {
          return (*static_cast<const F*>(callable))(args...);
        }) {}

  /// Calls the callable and returns its result.
  R operator()(Args... args) const { return call_(callable_, args...); }

 private:
  const void* callable_;
  R (*call_)(const void*, Args...);
};

}  // namespace weft
