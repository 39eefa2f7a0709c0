// Whole steps on a GPU. gpu_steps.py has the same in PyTorch.

#include <weft/linalg/solvers.hpp>
#include <weft/nn.hpp>

#include "gpu_timer.hpp"
#include "stencil.hpp"

namespace bench {
namespace {

namespace nn = weft::nn;
using weft::bfloat16;
using weft::float16;

template <class T = float>
weft::Tensor<T, Cuda> floats(Stream stream, const weft::Shape& shape) {
  return cast<T>(Maker::floats(stream, shape));
}

void products() {
  const auto a = floats<bfloat16>(Stream::x, {4096, 4096});
  Timer::add("matmul_bf16", [&] { return matmul(a, a); });
  const auto batch = floats<float16>(Stream::y, {256, 512, 64});
  Timer::add("batched_gram_f16", [&] { return matmul(batch, batch.transpose()); });
  const auto heads = floats<bfloat16>(Stream::y, {8, 16, 1024, 64});
  Timer::add("attention_bf16",
             [&] { return nn::attention(heads, heads, heads, {.causal = true}); });
  const auto wide_heads = floats<bfloat16>(Stream::y, {8, 16, 1024, 128});
  Timer::add("attention_128_bf16",
             [&] { return nn::attention(wide_heads, wide_heads, wide_heads); });
  const auto tall = floats(Stream::x, {4096, 256});
  Timer::add("svdvals_tall", [&] { return weft::linalg::svdvals(tall); });
}

void tads() {
  const auto x = floats(Stream::x, {32768, 1024});
  const auto gain = floats(Stream::row, {1024});
  const auto logits = floats(Stream::y, {256, 50257});
  const auto short_x = cast<bfloat16>(x);
  const auto short_gain = cast<bfloat16>(gain);
  const auto wide = cast<float16>(x).reshape({8192, 4096});
  const auto wide_gain = floats<float16>(Stream::row, {4096});
  const auto short_logits = floats<bfloat16>(Stream::y, {1024, 32000});
  Timer::add("layer_norm", [&] { return nn::layer_norm(x, gain, gain); });
  Timer::add("layer_norm_bf16", [&] { return nn::layer_norm(short_x, short_gain, short_gain); });
  Timer::add("rms_norm_f16", [&] { return nn::rms_norm(wide, wide_gain, 1e-5); });
  Timer::add("softmax", [&] { return softmax(x); });
  Timer::add("softmax_long", [&] { return softmax(logits); });
  Timer::add("log_softmax_bf16", [&] { return log_softmax(short_logits); });
  Timer::add("logsumexp_long", [&] { return logsumexp(logits, 1); });
  Timer::add("column_score", [&] {
    return fuse_tads(
        0, [](auto v) { return (v - mean(v)) / stddev(v) + 2; }, x.reshape({2048, -1}));
  });
  Timer::add("min_max_short", [&] {
    return fuse_tads(
        1, [](auto v) { return (v - min(v)) / (max(v) - min(v)); }, x.reshape({-1, 16}));
  });
  Timer::add("max_pool_5x5", [&] {
    return nn::max_pool2d(x.reshape({32, 64, 128, 128}), 5, {.stride = 1, .padding = 2});
  });
  Timer::add("bias_gelu",
             [&] { return fuse([](auto v, auto b) { return nn::gelu(v + b); }, x, gain); });
}

void order() {
  const auto x = floats(Stream::x, {32768, 1024});
  const auto logits = floats(Stream::y, {256, 50257});
  const auto labels = Maker::integers<std::int64_t>(Stream::k, {1 << 24}, 1000);
  const auto ids = Maker::integers<std::int32_t>(Stream::l, {1 << 24}, 1 << 20);
  const auto square = floats(Stream::y, {5000, 5000});
  Timer::add("add_transposed", [&] { return square + square.transpose(); });
  Timer::add("cumsum_rows", [&] { return cumsum(x, 1); });
  Timer::add("cumsum_columns", [&] { return cumsum(x, 0); });
  Timer::add("cumsum_flat", [&] { return cumsum(x.flatten()); });
  Timer::add("top50", [&] { return topk(logits, 50).values; });
  Timer::add("top8_short", [&] { return topk(x, 8).values; });
  Timer::add("sort_rows", [&] { return sort(x); });
  Timer::add("sort_long", [&] { return sort(logits); });
  Timer::add("argsort_rows", [&] { return argsort(x); });
  Timer::add("median_rows", [&] { return median(x, 1); });
  Timer::add("median_long", [&] { return median(logits, 1); });
  Timer::add("bincount", [&] { return bincount(labels); });
  Timer::add("histogram", [&] { return histogram(x, 100, {0, 1}).counts; });
  const auto rows = Maker::integers<std::int64_t>(Stream::k, {32768}, 32768);
  Timer::add("take_rows", [&] { return take(x, 0, rows); });
  Timer::add("unique", [&] { return unique(ids); });
  weft::Philox random(1);
  Timer::add("normal", [&] { return weft::normal<float>(random, x.shape(), 1, 1, Cuda{}); });
}

/// These have no twin in PyTorch.
void own_ways() {
  const auto plate = floats(Stream::x, {8192, 8192});
  Timer::add("stencil_on_views", [&] { return example::flow(plate, false); });
  Timer::add("stencil_on_tiles", [&] { return example::flow(plate, true); });
  Timer::add("copy_of_the_plate", [&] { return plate.clone(); });
  const auto pageable = plate.narrow(0, 0, 2048).to(weft::Cpu{});
  const auto staged = pinned(pageable);
  Timer::add("upload_pageable", [&] { return pageable.to(Cuda{}); });
  Timer::add("upload_pinned", [&] { return staged.to(Cuda{}); });

  const auto small = floats(Stream::x, {32, 32});
  const auto hundred_ops = [&] {
    auto y = small;
    for (int i = 0; i < 100; ++i) y = y + small;
    return y;
  };
  Timer::add("hundred_small_ops", hundred_ops);
  weft::Tensor<float, Cuda> result;
  const weft::CudaGraph graph(Cuda{}, [&] { result = hundred_ops(); });
  Timer::add("hundred_small_ops_as_a_graph", [&] { return graph.launch(), result; });
}

}  // namespace
}  // namespace bench

int main() {
  bench::products();
  bench::tads();
  bench::order();
  bench::own_ways();
}
