#include "support/checks.hpp"

namespace weft::test {
namespace {

template <int Rank>
struct Move {
  i64 from[Rank];
  i64 to[Rank];
};

template <class T, int Rank>
__device__ void move_tile(const TensorMap<const T, Rank>& in, const TensorMap<T, Rank>& out,
                          const Move<Rank>& move) {
  using Barrier = typename TensorMap<T, Rank>::Barrier;
  alignas(TensorMap<T, Rank>::alignment) __shared__ T tile[1024];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ Barrier barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  in.load(barrier, tile, move.from);
  barrier.arrive_and_wait();
  for (int i = threadIdx.x; i < in.tile_size(); i += blockDim.x) tile[i] += 1;
  out.store(tile, move.to);
}

template <class T, int Rank>
__global__ void by_hardware(const __grid_constant__ TensorMap<const T, Rank> in,
                            const __grid_constant__ TensorMap<T, Rank> out, Move<Rank> move) {
  move_tile(in, out, move);
}

/// The hardware cannot read a descriptor that is a plain parameter.
template <class T, int Rank>
__global__ void by_threads(TensorMap<const T, Rank> in, TensorMap<T, Rank> out, Move<Rank> move) {
  move_tile(in, out, move);
}

template <class T, int Rank>
void check_moves(const Shape& shape, const Shape& tile) {
  constexpr i64 margin = 64;
  constexpr i64 unit = 16 / sizeof(T);
  Shape wider = shape;
  wider[-1] = margin;
  Samples samples;
  const auto in = samples.tensor<T>(wider, Values::small).clone().narrow(-1, 0, shape[-1]);
  for (int round = 0; round < 40; ++round) {
    Move<Rank> move{};
    for (int axis = 0; axis < Rank; ++axis) {
      const i64 step = axis == Rank - 1 && round % 4 != 0 ? unit : 1;
      for (i64* at : {&move.from[axis], &move.to[axis]})
        *at = (samples.below(shape[axis] + tile[axis]) - tile[axis] / 2) / step * step;
    }
    auto out = full<T>(wider, 99);
    (round % 5 == 0 ? by_threads<T, Rank> : by_hardware<T, Rank>)<<<1, 96>>>(
        {in, tile}, {out.mutable_view().narrow(-1, 0, shape[-1]), tile}, move);

    const auto source = in.to(Cpu{});
    auto expected = weft::full<T>(wider, 99);
    const auto target = expected.mutable_view().narrow(-1, 0, shape[-1]);
    for (i64 i = 0; i < Layout(tile).size(); ++i) {
      Shape from = tile;
      Shape to = tile;
      for (i64 rest = i, axis = Rank - 1; axis >= 0; rest /= tile[axis--]) {
        from[axis] = move.from[axis] + rest % tile[axis];
        to[axis] = move.to[axis] + rest % tile[axis];
      }
      [&]<int... Is>(std::integer_sequence<int, Is...>) {
        const auto value = static_cast<T>(source.view().read_checked({from[Is]...}) + 1);
        target.write_checked({to[Is]...}, value);
      }
      (std::make_integer_sequence<int, Rank>{});
    }
    CHECK(identical(out, expected));
  }
}

TEST_CASE("a tile is read as read_checked would, and written as write_checked would") {
  check_moves<float, 1>({61}, {32});
  check_moves<float, 2>({37, 48}, {8, 16});
  check_moves<u8, 2>({9, 53}, {4, 32});
  check_moves<double, 3>({5, 7, 21}, {2, 3, 8});
}

TEST_CASE("a layout that the hardware cannot take names the rule") {
  const auto t = zeros<float>({16, 32});
  const auto refusal = [](const Tensor<float>& given, const Shape& tile) {
    return WEFT_ERROR(ValueError, TensorMap<const float, 2>(given, tile));
  };
  CHECK(refusal(t, {8, 8}) == "no error");
  CHECK(refusal(t.narrow(0, 0, 0), {8, 8}) == "no error");
  CHECK(refusal(t.transpose(), {8, 8}) ==
        "TensorMap: the last axis must have a stride of 1, but the view has shape [32, 16] and "
        "strides [1, 32], and the tile is [8, 8]");
  CHECK(refusal(t, {8}).starts_with("TensorMap: the view and the tile must have its rank"));
  CHECK(refusal(t, {257, 8}).starts_with("TensorMap: a tile's sides"));
  CHECK(refusal(t, {8, 3}).starts_with("TensorMap: a tile's rows"));
  CHECK(refusal(t.flip(0), {8, 8}).starts_with("TensorMap: the other strides"));
  CHECK(refusal(zeros<float>({4, 5}), {8, 8}).starts_with("TensorMap: the other strides"));
  CHECK(refusal(t.narrow(1, 1, 8), {8, 8}).starts_with("TensorMap: the first element"));
}

}  // namespace
}  // namespace weft::test
