// Each layer against the values that record.py took from PyTorch.

#include <array>
#include <cmath>
#include <string_view>
#include <vector>

#include "support/checks.hpp"
#include "weft/nn.hpp"

namespace weft::test {
namespace {

struct Recorded {
  std::string_view layer;
  Shape::value_type arguments[14];  // NOLINT(modernize-avoid-c-arrays)
  std::initializer_list<int> shape;
  std::array<double, 3> projections;
};

const std::initializer_list<Recorded> recorded{
#include "nn/recorded.inc"
};

std::vector<double> wave(i64 salt, i64 count) {
  std::vector<double> values;
  for (i64 i = 0; i < count; ++i) {
    values.push_back(
        static_cast<double>((i * i * 7 + i * (2 * salt + 11) + salt) % 1009 % 64) / 16 - 2);
  }
  return values;
}

/// The layer of a case, on tensors that are row-major or have their second axis innermost.
template <class T, class D>
class Replay {
  using Values = weft::Tensor<T, D>;

 public:
  Replay(const Recorded& given, bool is_channels_last)
      : layer_(given.layer), a_(given.arguments), is_channels_last_(is_channels_last) {}

  [[nodiscard]] Values run() const {
    if (layer_.starts_with("conv")) return convolution();
    if (layer_ == "attention") return attention();
    if (a_[1] == 0) return activation(input(1, {a_[0]}) * 16);
    const Values x = input(1, {a_[0], a_[1], a_[2], a_[3]});
    return layer_.ends_with("norm") || layer_ == "linear" ? with_parameters(x) : resizing(x);
  }

 private:
  [[nodiscard]] Values input(int salt, const Shape& shape) const {
    const auto values = cast<T>(weft::from_data(wave(salt, Layout(shape).size()), shape)).to(D{});
    return is_channels_last_ && shape.rank() > 1 ? values.movedim(1, -1).clone().movedim(-1, 1)
                                                 : values;
  }

  [[nodiscard]] nn::Size2d pair_at(int first) const { return {a_[first], a_[first + 1]}; }

  [[nodiscard]] Values activation(const Values& x) const {
    if (layer_ == "relu") return nn::relu(x);
    if (layer_ == "leaky_relu") return nn::leaky_relu(x, 0.25);
    if (layer_ == "gelu") return nn::gelu(x / 8);
    if (layer_ == "gelu_tanh") return fuse([](auto v) { return nn::gelu_tanh(v / 8); }, x);
    return layer_ == "silu" ? nn::silu(x) : nn::softplus(x);
  }

  [[nodiscard]] Values convolution() const {
    const i64 groups = a_[1];
    const Values x = input(1, {a_[0], groups * a_[2], a_[4], a_[5]});
    const Values weight = input(2, {groups * a_[3], a_[2], a_[6], a_[7]});
    const Values bias = input(3, {groups * a_[3]});
    if (layer_ == "conv2d") {
      return nn::conv2d(x, weight, bias,
                        {.stride = pair_at(8),
                         .padding = pair_at(10),
                         .dilation = pair_at(12),
                         .groups = groups});
    }
    if (layer_ == "conv1d") {
      return nn::conv1d(x.slice({Slice(), Slice(), 0}), weight.slice({Slice(), Slice(), 0}),
                        {.stride = a_[9], .padding = a_[11], .dilation = a_[13], .groups = groups});
    }
    return nn::conv_transpose2d(x, input(2, {groups * a_[2], a_[3], a_[6], a_[7]}), bias,
                                {.stride = pair_at(8),
                                 .padding = pair_at(10),
                                 .output_padding = {a_[8] - 1, 0},
                                 .dilation = pair_at(12),
                                 .groups = groups});
  }

  [[nodiscard]] Values resizing(const Values& x) const {
    const nn::Pool2dOptions options{.stride = pair_at(6), .padding = pair_at(8)};
    if (layer_ == "max_pool2d") return nn::max_pool2d(x, pair_at(4), options);
    if (layer_ == "avg_pool2d") return nn::avg_pool2d(x, pair_at(4), options);
    if (layer_ == "adaptive_avg_pool2d") return nn::adaptive_avg_pool2d(x, pair_at(4));
    if (layer_ == "nearest") return nn::interpolate(x, pair_at(4));
    return nn::interpolate(
        x, pair_at(4),
        layer_ == "bilinear" ? nn::Interpolation::bilinear : nn::Interpolation::bicubic,
        {.align_corners = a_[6] == 1});
  }

  [[nodiscard]] Values with_parameters(const Values& x) const {
    const Shape last = a_[5] == 1 ? Shape{a_[3]} : Shape{a_[2], a_[3]};
    const Values gain = input(2, {a_[1]});
    const Values bias = input(3, {a_[1]});
    if (layer_ == "layer_norm") return nn::layer_norm(x, input(2, last), input(3, last), 0.01);
    if (layer_ == "rms_norm") return nn::rms_norm(x, input(2, last), 0.01);
    if (layer_ == "group_norm") return nn::group_norm(x, a_[4], gain, bias, 0.01);
    if (layer_ == "linear") return nn::linear(x, input(2, {a_[1], a_[3]}), bias);
    return nn::batch_norm(x, input(4, {a_[1]}), abs(input(5, {a_[1]})), gain, bias, 0.01);
  }

  [[nodiscard]] Values attention() const {
    const Values q = input(1, {a_[0], a_[1] * a_[2], a_[3], a_[5]});
    const Values k = input(2, {a_[0], a_[1], a_[4], a_[5]});
    const Values v = input(3, {a_[0], a_[1], a_[4], a_[6]});
    nn::AttentionOptions options{.causal = a_[7] == 1};
    if (a_[9] == 1) options.scale = 0.25;
    if (a_[8] == 0) return nn::attention(q, k, v, options);
    if (a_[8] == 1) return nn::attention(q, k, v, input(4, {a_[0], 1, 1, a_[4]}) > -1, options);
    return nn::attention(q, k, v, input(4, {a_[3], a_[4]}), options);
  }

  std::string_view layer_;
  const i64* a_;
  bool is_channels_last_;
};

template <class T, class D>
void check_against_pytorch(double tolerance) {
  const BackwardExecutor executor;
  int number = 0;
  for (const Recorded& given : recorded) {
    const ThreadCount threads(1 + ++number % 3);
    for (const bool is_channels_last : {false, true}) {
      INFO("line " << number + 1 << ": " << given.layer
                   << (is_channels_last ? ", channels last" : ""));
      const auto result = Replay<T, D>(given, is_channels_last).run();
      REQUIRE(result.shape() == Shape(std::vector(given.shape)));
      CHECK(result.is_contiguous());
      const auto values = cast<double>(result.to(Cpu{})).flatten();
      const double length = std::sqrt(sum(values * values).item());
      for (std::size_t i = 0; i < given.projections.size(); ++i) {
        const auto direction =
            weft::from_data(wave(20 + static_cast<i64>(i), values.size()), values.shape());
        CHECK(std::abs(sum(values * direction).item() - given.projections[i]) <=
              tolerance * (length + 1));
      }
    }
  }
}

TEST_CASE("the layers give PyTorch's values") {
  check_against_pytorch<float, Tested>(2e-5);
  check_against_pytorch<float16, Tested>(4e-3);
}

TEST_CASE("the layers work through the entries that every device has") {
  check_against_pytorch<double, Reference>(1e-9);
}

}  // namespace
}  // namespace weft::test
