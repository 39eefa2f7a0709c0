// Whole programs on a GPU, written op by op. gpu_lazily.py has the same in PyTorch. They run inside
// `lazily` if the first argument is "lazily".

#include <numbers>
#include <string>
#include <string_view>
#include <weft/lazy.hpp>

#include "gpu_timer.hpp"

namespace bench {
namespace {

using weft::keepdims;
using weft::Slice;

template <class T>
using Array = weft::Tensor<T, Cuda>;

template <class T>
Array<T> heat(const Array<T>& start) {
  const Slice in(1, -1);
  const Slice lo({}, -2);
  const Slice hi(2, {});
  auto u = start;
  for (int step = 0; step < 4; ++step)
    u.at({in, in}) +=
        0.1 * (u[{lo, in}] + u[{hi, in}] + u[{in, lo}] + u[{in, hi}] - 4 * u[{in, in}]);
  return u;
}

/// The Gray-Scott model on a torus.
template <class T>
Array<T> reaction(Array<T> u, Array<T> v) {
  const auto spread = [](const Array<T>& t) {
    return roll(t, 1, 0) + roll(t, -1, 0) + roll(t, 1, 1) + roll(t, -1, 1) - 4 * t;
  };
  for (int step = 0; step < 4; ++step) {
    const auto rate = u * v * v;
    u = u + 0.16 * spread(u) - rate + 0.035 * (1 - u);
    v = v + 0.08 * spread(v) + rate - 0.1 * v;
  }
  return v;
}

/// Black and Scholes's price of a call.
template <class T>
Array<T> options(const Array<T>& spot, const Array<T>& strike, const Array<T>& years) {
  const auto normal = [](const Array<T>& d) {
    return 0.5 * (1 + erf(d * (1 / std::numbers::sqrt2)));
  };
  const auto width = 0.3 * sqrt(years);
  const auto d = (log(spot / strike) + 0.065 * years) / width;
  return spot * normal(d) - strike * exp(-0.02 * years) * normal(d - width);
}

template <class T>
Array<T> forces(const Array<T>& points) {
  const auto apart = points.unsqueeze(1) - points;
  const auto inverse = rsqrt(sum(apart * apart, -1, keepdims) + 0.01);
  return abs(sum(apart * (inverse * inverse * inverse), 1));
}

template <class T>
Array<T> nearest_centre(const Array<T>& points, const Array<T>& centres) {
  const auto apart = points.unsqueeze(1) - centres;
  return sqrt(min(sum(apart * apart, -1), 1));
}

/// A step that leaves its moments in `next_mean` and `next_square`.
template <class T>
Array<T> adam(const Array<T>& weights, const Array<T>& slope, const Array<T>& mean,
              const Array<T>& square, Array<T>& next_mean, Array<T>& next_square) {
  next_mean = 0.9 * mean + 0.1 * slope;
  next_square = 0.999 * square + 0.001 * slope * slope;
  return weights - 0.001 * (next_mean / 0.5) / (sqrt(next_square / 0.25) + 1e-8);
}

template <class T>
Array<T> layer_norm(const Array<T>& x, const Array<T>& gain, const Array<T>& bias) {
  return (x - mean(x, -1, keepdims)) / sqrt(var(x, -1, keepdims) + 1e-5) * gain + bias;
}

template <class T>
Array<T> cross_entropy(const Array<T>& logits, const Array<T>& wanted) {
  const auto shifted = logits - max(logits, -1, keepdims);
  return -sum(wanted * (shifted - log(sum(exp(shifted), -1, keepdims))), -1);
}

template <class T>
Array<T> gated_unit(const Array<T>& both) {
  const auto gate = both.narrow(1, 0, both.size(1) / 2);
  return gate * sigmoid(gate) * both.narrow(1, both.size(1) / 2, both.size(1) / 2);
}

template <class T>
Array<T> column_scores(const Array<T>& table) {
  const auto centred = table - mean(table, 0);
  return centred * rsqrt(mean(centred * centred, 0)) + 2;
}

/// Many steps on few elements, where the launches are all the cost.
template <class T>
Array<T> pendulums(Array<T> angle, Array<T> speed) {
  for (int step = 0; step < 10; ++step) {
    speed = 0.99 * speed - 0.05 * sin(angle);
    angle = angle + 0.05 * speed;
  }
  return angle;
}

template <class T>
void add_programs(const std::string& suffix, bool is_lazy) {
  const auto add = [&](const char* name, auto program, const auto&... inputs) {
    const auto call = [&] { return program(inputs...); };
    Timer::add(name + suffix, [&] { return is_lazy ? weft::lazily(call) : call(); });
  };
  const auto floats = [](Stream stream, const weft::Shape& shape, float least = 0) {
    return cast<T>(Maker::floats(stream, shape) + least);
  };
  const weft::Shape many{1 << 24};
  add("heat", heat<T>, floats(Stream::x, {4096, 4096}));
  add("reaction", reaction<T>, floats(Stream::x, {2048, 2048}),
      floats(Stream::y, {2048, 2048}) / 4);
  add("options", options<T>, floats(Stream::x, many, 1), floats(Stream::y, many, 0.5),
      floats(Stream::k, many, 0.25));
  add("forces", forces<T>, floats(Stream::x, {4096, 3}));
  add("nearest_centre", nearest_centre<T>, floats(Stream::x, {100000, 32}),
      floats(Stream::y, {16, 32}));
  Array<T> mean;
  Array<T> square;
  add(
      "adam", [&](const auto&... given) { return adam(given..., mean, square); },
      floats(Stream::x, many), floats(Stream::y, many), floats(Stream::k, many),
      floats(Stream::l, many, 0.5));
  add("layer_norm", layer_norm<T>, floats(Stream::x, {32768, 1024}), floats(Stream::row, {1024}),
      floats(Stream::col, {1024}, 1));
  add("cross_entropy", cross_entropy<T>, floats(Stream::x, {8192, 4000}) * 8,
      floats(Stream::y, {8192, 4000}));
  add("gated_unit", gated_unit<T>, floats(Stream::x, {8192, 6000}));
  add("column_scores", column_scores<T>, floats(Stream::x, {100000, 300}));
  add("pendulums", pendulums<T>, floats(Stream::x, {5000}, 1), floats(Stream::y, {5000}));
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  const bool is_lazy = argc > 1 && std::string_view(argv[1]) == "lazily";
  bench::add_programs<float>("", is_lazy);
  bench::add_programs<weft::bfloat16>("_bf16", is_lazy);
}
