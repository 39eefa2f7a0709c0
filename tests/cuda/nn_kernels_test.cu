// The GPU's own layers, against the same in double.

#include <array>
#include <optional>
#include <thread>

#include "support/checks.hpp"
#include "weft/nn.hpp"

namespace weft::test {
namespace {

template <class T>
Tensor<T> draw(const Shape& shape) {
  static Philox random(1);
  return cast<T>(normal<float>(random, shape));
}

/// The largest error of `op`, as a share of the largest result.
template <class Op, class... Ts>
double error_of(const Op& op, const Tensor<Ts>&... operands) {
  const auto exact = op(cast<double>(operands)...);
  return (max(abs(cast<double>(op(operands...)) - exact)) / (max(abs(exact)) + 1e-30)).item();
}

template <class T>
constexpr double allowed = std::is_same_v<T, float>     ? 1e-5
                           : std::is_same_v<T, float16> ? 2e-3
                                                        : 2e-2;

TEMPLATE_TEST_CASE("attention in one kernel", "", float, WEFT_HALVES) {
  using T = TestType;
  struct Sizes {
    i64 queries, keys, features, value_features, groups;
  };
  for (const Sizes size :
       {Sizes{1, 1, 8, 8, 4}, Sizes{1, 3000, 128, 128, 2}, Sizes{17, 40, 32, 32, 1},
        Sizes{130, 200, 64, 40, 4}, Sizes{450, 450, 80, 80, 2}, Sizes{70, 9, 24, 64, 4}}) {
    CAPTURE(size.queries, size.keys);
    const auto q = draw<T>({2, size.queries, 4, size.features}).swap_dims(1, 2);
    const auto k = draw<T>({2, size.groups, size.keys, size.features});
    const auto v = draw<T>({size.groups, size.keys, size.value_features});
    const auto sees =
        draw<float>({2, 1, size.queries, size.keys}) > draw<float>({size.queries, 1}) * 2;
    for (const bool causal : {false, true}) {
      const auto plain = [&](auto... given) { return nn::attention(given..., {.causal = causal}); };
      CHECK(error_of(plain, q, k, v) < allowed<T>);
      CHECK(error_of(plain, q, k, v, draw<T>({size.keys})) < allowed<T>);
      const auto masked = [&](auto... given) { return plain(given..., sees); };
      CHECK(error_of(masked, q, k, v) < allowed<T>);
    }
    for (const double scale : {-0.1, 0.0, 0.2}) {
      const auto scaled = [&](auto... given) { return nn::attention(given..., {.scale = scale}); };
      CHECK(error_of(scaled, q, k, v) < allowed<T>);
    }
  }
}

TEMPLATE_TEST_CASE("attention in one kernel ignores what is hidden", "", float, WEFT_HALVES) {
  using T = TestType;
  for (const auto& [queries, keys, features] :
       {std::array<i64, 3>{1, 3000, 128}, {17, 40, 24}, {300, 300, 64}, {140, 2100, 80}}) {
    const auto q = draw<T>({2, queries, features});
    const auto k = draw<T>({2, keys, features});
    const auto v = draw<T>({2, keys, features});
    const auto sees = (arange<i64>(keys) < keys / 2) & (draw<float>({keys}) > -1);
    const auto added = cast<T>(where(sees, draw<float>({keys}), -infinity));
    for (const float bad : {not_a_number, infinity, -infinity}) {
      CAPTURE(queries, keys, bad);
      const auto spoiled = [&](const Tensor<T>& t) { return where(sees.unsqueeze(1), t, bad); };
      const auto is_unmoved = [&](const auto& mask) {
        const auto change = cast<float>(nn::attention(q, spoiled(k), spoiled(v), mask)) -
                            cast<float>(nn::attention(q, k, v, mask));
        return max(abs(change)).item() < 2 * allowed<T>;
      };
      CHECK(is_unmoved(sees));
      CHECK(is_unmoved(added));
      CHECK(is(nn::attention(q, spoiled(k), spoiled(v), zeros<bool>({keys})), zeros<T>(q.shape())));

      auto late = v.clone();
      late.set({1, queries - 1, 3}, bad);
      const auto result = cast<float>(nn::attention(q, k, late, {.causal = true}));
      CHECK(count_nonzero(!isfinite(result)).item() == 1);
      CHECK(identical(result.slice({1, -1, 3}), full<float>({}, bad)));
    }
  }
}

TEMPLATE_TEST_CASE("attention in one kernel averages values near the largest", "", float,
                   WEFT_HALVES) {
  using T = TestType;
  for (const i64 keys : {100, 1000, 20'000}) {
    for (const double share : {1.0, -0.003}) {
      CAPTURE(keys, share);
      const auto v = full<T>({keys, 8}, static_cast<float>(highest<T>) * share);
      const auto result = nn::attention(draw<T>({20, 8}) / 8, draw<T>({keys, 8}), v);
      CHECK(near(cast<double>(result), cast<double>(v.narrow(0, 0, 20)), allowed<T>));
    }
  }
}

TEMPLATE_TEST_CASE("attention that is large enough for cuDNN, also in a graph", "", WEFT_HALVES) {
  using T = TestType;
  struct Sizes {
    i64 queries, keys, features, value_features, groups;
  };
  for (const Sizes size : {Sizes{1030, 1100, 128, 128, 8}, Sizes{1700, 1501, 72, 40, 2},
                           Sizes{750, 750, 256, 256, 1}}) {
    const auto q = draw<T>({2, size.queries, 8, size.features}).swap_dims(1, 2);
    const auto k = draw<T>({2, size.groups, size.keys, size.features});
    const auto v = draw<T>({2, size.keys, size.groups, size.value_features}).swap_dims(1, 2);
    for (const bool causal : {false, true}) {
      CAPTURE(size.features, causal);
      const auto attend = [&](auto... given) {
        return nn::attention(given..., {.causal = causal});
      };
      Tensor<T> result;
      CudaGraph(Cuda{}, [&] { result = attend(q, k, v); }).launch();
      CHECK(all(result == attend(q, k, v)).item());
      CHECK(error_of(attend, q, k, v) < allowed<T>);
      CHECK(error_of(attend, q, k, v.slice({0})) < allowed<T>);
    }
  }
}

TEMPLATE_TEST_CASE("attention that is large enough for cuDNN keeps to its range", "", WEFT_HALVES) {
  using T = TestType;
  const auto q = draw<T>({17, 1001, 128});
  for (const float bad : {not_a_number, infinity}) {
    auto late = q.clone();
    late.set({8, 1000, 3}, bad);
    const auto result = cast<float>(nn::attention(q, q, late, {.causal = true}));
    CHECK(count_nonzero(!isfinite(result)).item() == 1);
    CHECK(identical(result.slice({8, 1000, 3}), full<float>({}, bad)));
    const auto change = result - cast<float>(nn::attention(q, q, q, {.causal = true}));
    CHECK(max(abs(change.narrow(1, 0, 1000))).item() < 4 * allowed<T>);
  }
  const auto largest = full<T>(q.shape(), highest<T>);
  CHECK(
      max(abs(cast<double>(nn::attention(q / 8, q, largest)) / cast<double>(largest) - 1)).item() <
      allowed<T>);
}

TEMPLATE_TEST_CASE("products with and without a bias", "", float, WEFT_HALVES) {
  using T = TestType;
  for (const Shape& size :
       {Shape{1, 768, 256}, Shape{200, 64, 4096}, Shape{33, 17, 129}, Shape{5, 1, 1}}) {
    CAPTURE(size);
    const auto x = draw<T>({2, size[0], size[2]});
    const auto bias = draw<T>({size[1] + 1});
    for (const auto& weight :
         {draw<T>({size[1], size[2]}), draw<T>({size[2], size[1]}).transpose()}) {
      CHECK(error_of(WEFT_OP(nn::linear), x, weight) < allowed<T>);
      CHECK(error_of(WEFT_OP(nn::linear), x.slice({1}), weight, bias.narrow(0, 0, size[1])) <
            allowed<T>);
      CHECK(error_of(WEFT_OP(nn::linear), x.flip(0), weight, bias.narrow(0, 1, size[1])) <
            allowed<T>);
    }
  }
}

TEMPLATE_TEST_CASE("halves are summed as floats", "", WEFT_HALVES) {
  const auto x = ones<TestType>({16, 100001});
  CHECK(is(matmul<float>(x, x.transpose()), full<float>({16, 16}, 100001)));
  CHECK(is(matmul(x.narrow(1, 0, 32768), x.narrow(1, 0, 32768).transpose()),
           full<TestType>({16, 16}, 32768)));
}

TEST_CASE("a half is rounded once after its bias, whichever way cuBLASLt takes") {
  for (const i64 rows : {1, 16, 300}) {
    for (const auto& [inputs, outputs] : {std::pair{9, 16}, {64, 8}, {3072, 768}, {8192, 64}}) {
      auto x = zeros<bfloat16>({rows, inputs});
      x.set({0, 0}, 256);
      x.set({0, -1}, 1);
      const auto bias = full<bfloat16>({outputs}, -256);
      CHECK(nn::linear(x, ones<bfloat16>({outputs, inputs}), bias)(0, 0) == 1);
    }
  }
}

TEST_CASE("TF32 is opt-in") {
  const auto x = draw<float>({512, 512});
  CHECK(error_of(WEFT_OP(matmul), x, x) < 1e-5);
  Cuda::set_tf32(true);
  const double error = error_of(WEFT_OP(matmul), x, x);
  Cuda::set_tf32(false);
  CHECK(error < 2e-3);
}

TEMPLATE_TEST_CASE("convolutions of a real size, also in a graph", "", float, bfloat16) {
  using T = TestType;
  const auto x = draw<T>({3, 32, 89, 88});
  for (const int groups : {1, 4, 32}) {
    for (const int stride : {1, 2}) {
      const auto filter = [&](auto... given) {
        return nn::conv2d(given..., {.stride = stride, .padding = {1, 2}, .groups = groups});
      };
      const auto weight = draw<T>({64, 32 / groups, 3, 3});
      const auto bias = draw<T>({64});
      Tensor<T> result;
      CudaGraph(Cuda{}, [&] { result = filter(x, weight, bias); }).launch();
      CHECK(identical(result, filter(x, weight, bias)));
      CHECK(error_of(filter, x, weight, bias) < allowed<T>);
    }
  }
}

TEMPLATE_TEST_CASE("convolutions of many channels", "", float, WEFT_HALVES) {
  using T = TestType;
  const auto x = draw<T>({5, 136, 27, 30});
  const auto weight = draw<T>({128, 136, 3, 3});
  for (const nn::Conv2dOptions options : {nn::Conv2dOptions{},
                                          {.padding = 1},
                                          {.padding = {3, 0}},
                                          {.padding = 2, .dilation = 2},
                                          {.stride = {1, 2}, .padding = 1}}) {
    const auto filter = [&](auto... given) { return nn::conv2d(given..., options); };
    Tensor<T> result;
    CudaGraph(Cuda{}, [&] { result = filter(x, weight); }).launch();
    CHECK(identical(result, filter(x, weight)));
    CHECK(error_of(filter, x, weight) < allowed<T>);
  }
}

TEST_CASE("a graph of a convolution outlives the thread that recorded it") {
  const auto x = draw<float>({8, 96, 28, 28});
  const auto weight = draw<float>({96, 1, 3, 3});
  const auto filter = [&] { return nn::conv2d(x, weight, {.padding = 1, .groups = 96}); };
  Tensor<float> result;
  std::optional<CudaGraph> graph;
  std::thread([&] { graph.emplace(Cuda{}, [&] { result = filter(); }); }).join();
  graph->launch();
  CHECK(identical(result, filter()));
}

TEST_CASE("a convolution of many channels sees a NaN or an infinity only in its own windows") {
  auto x = draw<float>({5, 128, 28, 27});
  x.set({1, 7, 14, 14}, std::numeric_limits<float>::quiet_NaN());
  x.set({4, 0, 27, 3}, std::numeric_limits<float>::infinity());
  const auto weight = draw<float>({128, 128, 3, 3});
  const auto result = nn::conv2d(x, weight, {.padding = 1});
  CHECK(all(isnan(result.slice({1, ellipsis, Slice(13, 16), Slice(13, 16)}))).item());
  CHECK(count_nonzero(isnan(result)).item() == 128 * 9);
  CHECK(count_nonzero(isinf(result)).item() == 128 * 6);
  const auto finite_part = [](auto... given) {
    const auto whole = nn::conv2d(given..., {.padding = 1});
    return where(isfinite(whole), whole, 0);
  };
  CHECK(error_of(finite_part, x, weight) < allowed<float>);
}

TEMPLATE_TEST_CASE("batch_norm in one kernel has the bits of the fused ops", "", float,
                   WEFT_HALVES) {
  using T = TestType;
  for (const Shape& shape : {Shape{1, 1, 8}, Shape{3, 5, 7, 7}, Shape{2, 3, 9}, Shape{2, 70, 4},
                             Shape{2, 6, 32, 33}, Shape{7, 1, 1001}}) {
    CAPTURE(shape);
    const auto values = draw<T>({shape[1], 4});
    const auto normalized = [&](auto&& x) {
      return nn::batch_norm(std::forward<decltype(x)>(x), values.slice({ellipsis, 0}),
                            abs(values.slice({ellipsis, 1})), values.slice({ellipsis, 2}).flip(0),
                            values.slice({0, 3}).expand({shape[1]}));
    };
    auto x = draw<T>(shape);
    const auto expected = normalized(x.flip(-1)).flip(-1);
    CHECK(identical(normalized(x), expected));
    const auto unaligned = pad(x.flatten(), {{1, 0}}).narrow(0, 1, x.size()).reshape(shape);
    CHECK(identical(normalized(unaligned), expected));
    const T* const buffer = x.data();
    const auto in_place = normalized(std::move(x));
    CHECK(in_place.data() == buffer);
    CHECK(identical(in_place, expected));
  }
}

TEST_CASE("windows of each size, with borders, gaps and strides") {
  const auto x = draw<float>({2, 13, 3, 11}).swap_dims(1, 2).flip(-1);
  for (const nn::Size2d taps : {nn::Size2d{2, 2}, {3, 3}, {3, 2}, {4, 5}}) {
    for (const int padding : {0, 1}) {
      CAPTURE(taps.height, taps.width, padding);
      const auto largest = [&](auto given) {
        return nn::max_pool2d(given, taps, {.stride = {2, 1}, .padding = padding});
      };
      const auto filter = [&](auto... given) {
        return nn::conv2d(given..., {.stride = {1, 2}, .padding = padding, .dilation = {2, 1}});
      };
      CHECK(error_of(largest, x) == 0);
      CHECK(error_of(filter, x, draw<float>({4, 3, taps.height, taps.width})) < allowed<float>);
    }
  }
}

TEST_CASE("large pooling windows are clipped at each border") {
  auto x = round(draw<float>({2, 19, 3, 17}) * 8).swap_dims(1, 2).flip(-1).clone().flip(-2);
  x.set({1, 2, 0, 16}, not_a_number);
  for (const nn::Size2d taps : {nn::Size2d{5, 5}, {1, 7}, {13, 13}, {16, 16}, {16, 17}}) {
    for (const int stride : {1, 3}) {
      CAPTURE(taps.height, taps.width, stride);
      const nn::Pool2dOptions options{.stride = stride,
                                      .padding = {taps.height / 2, taps.width / 2}};
      const auto exact = cast<double>(x);
      CHECK(near(cast<double>(nn::max_pool2d(x, taps, options)),
                 nn::max_pool2d(exact, taps, options), 0));
      CHECK(near(cast<double>(nn::avg_pool2d(x, taps, options)),
                 nn::avg_pool2d(exact, taps, options), 1e-6));
    }
  }
}

}  // namespace
}  // namespace weft::test
