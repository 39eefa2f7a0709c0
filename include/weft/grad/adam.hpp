#pragma once

// The Adam optimiser (Kingma and Ba), with the decoupled weight decay of AdamW.

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/grad/transforms.hpp"
#include "weft/grad/tree.hpp"

namespace weft {

/// The options of `adam_step`, which may change from one step to the next.
struct AdamOptions {
  double learning_rate = 1e-3;
  /// The share of the running mean of the gradient that a step keeps, from 0 to below 1.
  double beta1 = 0.9;
  /// The share of the running mean of the squared gradient that a step keeps, from 0 to below 1.
  double beta2 = 0.999;
  /// What is added to the root of the second moment, so that a step never divides by 0.
  double eps = 1e-8;
  /// Each step first shrinks the parameters by this times the learning rate, as AdamW does.
  double weight_decay = 0;
};

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

/// The tree `A` with floats in place of its halves, in which squared gradients would vanish.
template <class A>
struct MomentTree;

template <class A>
using AdamMoments = typename MomentTree<A>::type;

template <class T, class D>
struct MomentTree<Tensor<T, D>> : std::type_identity<Tensor<Computed<T>, D>> {};
template <class Child>
struct MomentTree<std::vector<Child>> : std::type_identity<std::vector<AdamMoments<Child>>> {};
template <class Child, std::size_t Count>
struct MomentTree<std::array<Child, Count>>
    : std::type_identity<std::array<AdamMoments<Child>, Count>> {};
template <class A, class B>
struct MomentTree<std::pair<A, B>> : std::type_identity<std::pair<AdamMoments<A>, AdamMoments<B>>> {
};
template <class... Children>
struct MomentTree<std::tuple<Children...>>
    : std::type_identity<std::tuple<AdamMoments<Children>...>> {};
template <class Map>
  requires Tree<typename Map::mapped_type>
struct MomentTree<Map> {
  using Child = typename Map::mapped_type;
  using type = std::conditional_t<std::is_same_v<AdamMoments<Child>, Child>, Map,
                                  std::map<typename Map::key_type, AdamMoments<Child>>>;
};

/// Fills a default-constructed tree of moments with zeros in the shapes of the `parameters`.
template <class M, class P>
void make_zero_moments(M& moments, const P& parameters) {
  if constexpr (Source<M>) {
    moments = zeros<ElementOf<M>>(parameters.shape(), parameters.device());
  } else {
    Branches<M>::shape_like(moments, parameters);
    const auto descend = [](auto& child, const auto& of) { make_zero_moments(child, of); };
    Branches<M>::visit("AdamState", descend, moments, parameters);
  }
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft {

/// What Adam remembers between steps, for a tree of tensors of type `Parameters`. The moments have
/// the form of that tree, with floats in place of halves.
template <class Parameters>
struct AdamState {
  /// A state that takes its shapes from the parameters of its first step.
  AdamState() = default;

  /// The state before the first step on `parameters`.
  template <detail::Tree P, class = detail::ThisIsa>
  explicit AdamState(const P& parameters) {
    detail::make_zero_moments(first_moment, parameters);
    detail::make_zero_moments(second_moment, parameters);
  }

  /// The running mean of the gradient.
  detail::AdamMoments<Parameters> first_moment;
  /// The running mean of the squared gradient, or of the square of each part of a complex one.
  detail::AdamMoments<Parameters> second_moment;
  /// How many steps have been taken.
  std::int64_t steps = 0;
};

template <detail::Tree P>
explicit AdamState(const P&) -> AdamState<detail::Owning<P>>;

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

inline void require_valid(const AdamOptions& options) {
  for (const auto& [name, value] :
       {std::pair{"learning_rate", options.learning_rate}, std::pair{"eps", options.eps},
        std::pair{"weight_decay", options.weight_decay}}) {
    if (!is_within(value, 0, Limits<double>::max()))
      fail<ValueError>("adam_step: {} is {}, but must be finite and not negative", name, value);
  }
  for (const auto& [name, value] :
       {std::pair{"beta1", options.beta1}, std::pair{"beta2", options.beta2}}) {
    if (!is_within(value, 0, 1) || value == 1)
      fail<ValueError>("adam_step: {} is {}, but must be from 0 to below 1", name, value);
  }
}

/// Throws unless each leaf of `given` has the shape and the device of its parameter.
template <class P, class A>
void require_like_parameters(const char* name, const P& parameters, const A& given) {
  const auto check = [name](const auto& parameter, const auto& leaf) {
    common_device("adam_step", parameter, leaf);
    if (leaf.shape() != parameter.shape()) {
      fail<ShapeError>("adam_step: a parameter has shape {}, but its {} has {}", parameter.shape(),
                       name, leaf.shape());
    }
  };
  for_each_leaf("adam_step", check, parameters, given);
}

template <class Parameters>
bool is_unsized(const AdamState<Parameters>& state) {
  bool is_empty = state.steps == 0;
  const auto visit = [&](const auto& moment) { is_empty = is_empty && moment.empty(); };
  for_each_leaf("adam_step", visit, state.first_moment);
  return is_empty;
}

/// Replaces `target` by a formula of itself and the `others`, in its own buffer if that is not
/// shared. The formula sees floats for halves, and each part of a complex number apart.
template <class T, class D, class F, class... Others>
void update_by_parts(Tensor<T, D>& target, const F& formula, const Others&... others) {
  const auto whole = [&](auto... values) {
    if constexpr (ComplexElement<T>) {
      return make_complex(formula(real(values)...), formula(imag(values)...));
    } else {
      return cast<T>(formula(cast<Computed<T>>(values)...));
    }
  };
  target = fuse(whole, std::move(target), others...);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Moves a tree of `parameters` one step of Adam against their `gradients`, and updates `state`.
/// Before anything is changed, it throws `ValueError` for a bad option or different keys,
/// `ShapeError` for different shapes or lengths, and `DeviceError` for different devices.
template <detail::Tree Parameters>
void adam_step(Parameters& parameters, const detail::Owning<Parameters>& gradients,
               AdamState<detail::Owning<Parameters>>& state, const AdamOptions& options = {}) {
  detail::require_valid(options);
  if (state.steps < 0)
    detail::fail<ValueError>("adam_step: the state counts {} steps", state.steps);
  detail::require_like_parameters("gradient", parameters, gradients);
  if (detail::is_unsized(state)) state = AdamState(parameters);
  detail::require_like_parameters("first moment", parameters, state.first_moment);
  detail::require_like_parameters("second moment", parameters, state.second_moment);

  // The moments start at 0, so each is divided by the total weight of its terms so far.
  const auto count = static_cast<double>(++state.steps);
  const double rate = options.learning_rate / (1 - std::pow(options.beta1, count));
  const double root_scale = 1 / std::sqrt(1 - std::pow(options.beta2, count));
  const double kept = 1 - options.learning_rate * options.weight_decay;

  const auto next_first = [&](auto m, auto g) { return m + (g - m) * (1 - options.beta1); };
  const auto next_second = [&](auto v, auto g) {
    return v * options.beta2 + g * (1 - options.beta2) * g;
  };
  const auto next_parameter = [&](auto p, auto m, auto v) {
    return p * kept - m * rate / (sqrt(v) * root_scale + options.eps);
  };
  // One `fuse` with three results would need new buffers for them all.
  const auto update = [&](auto& parameter, const auto& slope, auto& first, auto& second) {
    detail::update_by_parts(first, next_first, slope);
    detail::update_by_parts(second, next_second, slope);
    detail::update_by_parts(parameter, next_parameter, first, second);
  };
  detail::for_each_leaf("adam_step", update, parameters, gradients, state.first_moment,
                        state.second_moment);
}

/// `adam_step` on `std::tie(w, b)`, whose gradients are the tuple that `grad(f, w, b)` gives.
template <detail::Tree... Trees>
void adam_step(std::tuple<Trees&...>&& parameters,
               const detail::Owning<std::tuple<Trees...>>& gradients,
               AdamState<detail::Owning<std::tuple<Trees...>>>& state,
               const AdamOptions& options = {}) {
  adam_step(parameters, gradients, state, options);
}

}  // namespace weft::inline WEFT_ISA
