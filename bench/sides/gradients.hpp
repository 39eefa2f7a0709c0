#pragma once

// Five losses and their inputs, for any device. gradients_torch.py and gradients_jax.py have the
// twins, and gradients.py has their inputs.

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include <weft/grad.hpp>

#include "random_bits.hpp"

namespace bench::gradients {

namespace nn = weft::nn;
using weft::Tensor;

template <class T, class D>
using Parameters = std::vector<Tensor<T, D>>;

/// A loss, and its gradient by each parameter.
template <class T, class D>
struct Outcome {
  Tensor<T, D> value;
  Parameters<T, D> slopes;
};

/// A product, so that the value and each gradient count alike whatever their sizes. A gradient's
/// terms are made positive, since they would nearly cancel, and still depend on their signs.
template <class T, class D>
double checksum(const Outcome<T, D>& outcome) {
  double product = outcome.value.item();
  for (const auto& slope : outcome.slopes) {
    const auto terms = cast<double>(slope.flatten());
    const auto weights = cast<double>(weft::arange<int>(terms.size(), D{}) % 1009 + 1);
    product *= sum((terms + 2 * abs(terms)) * weights).item();
  }
  return product;
}

/// A function that gives the `Outcome` of `loss(parameters, data...)`.
template <class Loss, class T, class D, class... Data>
auto differentiated(Loss loss, Parameters<T, D> parameters, Data... data) {
  return [loss, parameters = std::move(parameters), data...] {
    const auto of_parameters = [&](const Parameters<T, D>& p) { return loss(p, data...); };
    auto [value, slopes] = weft::value_and_grad(of_parameters, parameters);
    return Outcome<T, D>{std::move(value), std::move(slopes)};
  };
}

inline constexpr std::int64_t classes = 10;
inline constexpr std::int64_t head_features = 32;

template <class D>
Tensor<float, D> mlp(const Parameters<float, D>& p, const Tensor<float, D>& x,
                     const Tensor<std::int64_t, D>& labels) {
  const auto hidden = nn::relu(nn::linear(x, p[0], p[1]));
  return nn::cross_entropy(nn::linear(hidden, p[2], p[3]), labels);
}

template <class D>
Outcome<float, D> mlp_by_hand(const Parameters<float, D>& p, const Tensor<float, D>& x,
                              const Tensor<std::int64_t, D>& labels) {
  const float share = 1 / static_cast<float>(x.size(0));
  const auto hidden = nn::relu(nn::linear(x, p[0], p[1]));
  const auto logs = log_softmax(nn::linear(hidden, p[2], p[3]));
  const auto wanted = weft::one_hot<float>(labels, classes);
  const auto by_logits = (exp(logs) - wanted) * share;
  const auto by_hidden = where(hidden > 0, matmul(by_logits, p[2]), 0.F);
  return {sum(logs * wanted) * -share,
          {matmul(by_hidden.transpose(), x), sum(by_hidden, 0),
           matmul(by_logits.transpose(), hidden), sum(by_logits, 0)}};
}

template <class D>
Tensor<float, D> cnn(const Parameters<float, D>& p, const Tensor<float, D>& images,
                     const Tensor<std::int64_t, D>& labels) {
  auto maps = nn::max_pool2d(nn::relu(nn::conv2d(images, p[0], p[1], {.padding = 1})), 2);
  maps = nn::max_pool2d(nn::relu(nn::conv2d(maps, p[2], p[3], {.padding = 1})), 2);
  return nn::cross_entropy(nn::linear(maps.reshape({images.size(0), -1}), p[4], p[5]), labels);
}

/// The squared error of a pre-norm transformer block on `[texts, tokens, features]`.
template <class D>
Tensor<float, D> block(const Parameters<float, D>& p, const Tensor<float, D>& x,
                       const Tensor<float, D>& wanted) {
  const auto roles = nn::linear(nn::layer_norm(x, p[0], p[1]), p[2], p[3])
                         .reshape({x.size(0), x.size(1), 3, -1, head_features})
                         .permute({2, 0, 3, 1, 4});
  const auto heads = nn::attention(roles[0], roles[1], roles[2], {.causal = true});
  const auto mixed = x + nn::linear(heads.permute({0, 2, 1, 3}).reshape(x.shape()), p[4], p[5]);
  const auto wide = nn::gelu(nn::linear(nn::layer_norm(mixed, p[6], p[7]), p[8], p[9]));
  return mean(square(mixed + nn::linear(wide, p[10], p[11]) - wanted));
}

/// A Gaussian process's negative log marginal likelihood. The parameters are the logarithms of
/// each feature's length scale, of the signal's variance and of the noise's.
template <class D>
Tensor<double, D> process(const Parameters<double, D>& p, const Tensor<double, D>& x,
                          const Tensor<double, D>& y) {
  const std::int64_t n = x.size(0);
  const auto scaled = x / exp(p[0]);
  const auto halves = 0.5 * sum(square(scaled), 1);
  const auto kernel = exp(matmul(scaled, scaled.transpose()) - halves.unsqueeze(1) - halves + p[1]);
  const auto factor = weft::linalg::cholesky(kernel + exp(p[2]) * weft::eye<double>(n, D{}));
  const auto whitened = weft::linalg::solve_triangular(factor, y, {.lower = true});
  return 0.5 * sum(square(whitened)) + sum(log(factor.diagonal())) +
         0.5 * static_cast<double>(n) * std::log(2 * std::numbers::pi);
}

/// The squared error after 200 steps of diffusion, by the initial state and the diffusivity.
template <class D>
Tensor<double, D> heat(const Parameters<double, D>& p, const Tensor<double, D>& observed) {
  const weft::Slice in(1, -1);
  const weft::Slice lo({}, -2);
  const weft::Slice hi(2, {});
  auto u = p[0];
  for (int step = 0; step < 200; ++step) {
    u.at({in, in}) += p[1] * (u.slice({lo, in}) + u.slice({hi, in}) + u.slice({in, lo}) +
                              u.slice({in, hi}) - 4 * u.slice({in, in}));
  }
  return mean(square(u - observed));
}

/// Each loss with its inputs, as a function that gives an `Outcome`. `Maker` draws the inputs.
template <class Maker, class D>
class Cases {
 public:
  static auto mlp_of(std::int64_t batch) {
    return differentiated(mlp<D>, mlp_layers(), centred(Stream::img, {batch, 64}), labels(batch));
  }

  static auto mlp_by_hand_of(std::int64_t batch) {
    return [p = mlp_layers(), x = centred(Stream::img, {batch, 64}), wanted = labels(batch)] {
      return mlp_by_hand(p, x, wanted);
    };
  }

  static auto cnn_of(std::int64_t batch, std::int64_t colours, std::int64_t side,
                     std::int64_t channels) {
    Parameters<float, D> p;
    add_layer(p, {channels, colours, 3, 3});
    add_layer(p, {2 * channels, channels, 3, 3});
    add_layer(p, {classes, 2 * channels * (side / 4) * (side / 4)});
    return differentiated(cnn<D>, p, centred(Stream::img, {batch, colours, side, side}),
                          labels(batch));
  }

  static auto block_of(std::int64_t texts, std::int64_t tokens, std::int64_t features) {
    Parameters<float, D> p;
    add_norm(p, features);
    add_layer(p, {3 * features, features});
    add_layer(p, {features, features});
    add_norm(p, features);
    add_layer(p, {4 * features, features});
    add_layer(p, {features, 4 * features});
    const weft::Shape shape{texts, tokens, features};
    return differentiated(block<D>, p, centred(Stream::img, shape), centred(Stream::pick, shape));
  }

  static auto process_of(std::int64_t points) {
    const Parameters<double, D> p{doubles(Stream::x, {8}) - 0.5, doubles(Stream::y, {}),
                                  doubles(Stream::row, {}) - 3};
    return differentiated(process<D>, p, doubles(Stream::img, {points, 8}),
                          doubles(Stream::pick, {points, 1}));
  }

  static auto heat_of(std::int64_t side) {
    const Parameters<double, D> p{doubles(Stream::x, {side, side}),
                                  0.1 * doubles(Stream::y, {}) + 0.1};
    return differentiated(heat<D>, p, doubles(Stream::img, {side, side}));
  }

 private:
  static Tensor<float, D> centred(Stream stream, const weft::Shape& shape) {
    return 2 * Maker::floats(stream, shape) - 1;
  }

  static Tensor<double, D> doubles(Stream stream, const weft::Shape& shape) {
    return cast<double>(Maker::floats(stream, shape));
  }

  static Tensor<std::int64_t, D> labels(std::int64_t batch) {
    return Maker::template integers<std::int64_t>(Stream::idx, {batch}, classes);
  }

  /// A weight and its bias, on PyTorch's initial scale. Each parameter has its own stream.
  static void add_layer(Parameters<float, D>& p, const weft::Shape& shape) {
    const std::int64_t inputs = weft::Layout(shape).size() / shape[0];
    const auto limit = static_cast<float>(1 / std::sqrt(static_cast<double>(inputs)));
    p.push_back(limit * centred(static_cast<Stream>(p.size()), shape));
    p.push_back(limit * centred(static_cast<Stream>(p.size()), {shape[0]}));
  }

  static void add_norm(Parameters<float, D>& p, std::int64_t features) {
    p.push_back(Maker::floats(static_cast<Stream>(p.size()), {features}) + 0.5F);
    p.push_back(Maker::floats(static_cast<Stream>(p.size()), {features}) - 0.5F);
  }

  static Parameters<float, D> mlp_layers() {
    Parameters<float, D> p;
    add_layer(p, {128, 64});
    add_layer(p, {classes, 128});
    return p;
  }
};

}  // namespace bench::gradients
