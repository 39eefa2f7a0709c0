#pragma once

// Winograd's method for a 3 x 3 convolution of floats. A 4 x 4 tile of outputs is the product of
// two polynomials in two variables. Their values at 6 x 6 points take 36 products in place of 144,
// and the sum over the channels is a product of matrices for each point.

#include <cstdint>

#include "weft/cuda/kernels/group.hpp"
#include "weft/cuda/layers/windows.hpp"
#include "weft/formula/functors/arithmetic.hpp"

namespace weft::detail::gpu::winograd {

inline constexpr int taps = 3;
inline constexpr int tile = 4;
inline constexpr int points = tile + taps - 1;

template <int Rows, int Cols>
struct Matrix {
  float at[Rows][Cols];
};

struct Transforms {
  Matrix<points, taps> of_weight;
  Matrix<points, points> of_input;
  Matrix<tile, points> to_output;
};

/// The transforms for the points 0, ±3/4, ±3/2 and infinity, which give a quarter of the error of
/// the usual 0, ±1, ±2 and infinity.
WEFT_INLINE constexpr Transforms transforms() {
  constexpr int last = points - 1;
  constexpr double finite[last] = {0, 0.75, -0.75, 1.5, -1.5};
  Transforms made{};
  for (int point = 0; point < points; ++point) {
    // The polynomial with a root at each other finite point, and its value at this one.
    float(&terms)[points] = made.of_input.at[point];
    terms[0] = 1;
    double value = 1;
    for (int root = 0; root < last; ++root) {
      if (root == point) continue;
      for (int i = last; i >= 0; --i)
        terms[i] = static_cast<float>((i > 0 ? terms[i - 1] : 0) - finite[root] * terms[i]);
      if (point < last) value *= finite[point] - finite[root];
    }
    double power = 1;
    for (int i = 0; point < last && i < tile; power *= finite[point], ++i) {
      made.to_output.at[i][point] = static_cast<float>(power);
      if (i < taps) made.of_weight.at[point][i] = static_cast<float>(power / value);
    }
  }
  made.of_weight.at[last][taps - 1] = made.to_output.at[tile - 1][last] = 1;
  return made;
}

/// The transpose of `by @ square`, so that two calls transform both axes. `by` is a constant, whose
/// zeros cost nothing once the loop is unrolled.
template <int To, int From, int Cols>
__device__ __forceinline__ Matrix<Cols, To> transposed_product(const Matrix<To, From>& by,
                                                               const Matrix<From, Cols>& square) {
  Matrix<Cols, To> result{};
#pragma unroll
  for (int i = 0; i < To * Cols * From; ++i) {
    const int row = i / (Cols * From);
    const int col = i / From % Cols;
    const int term = i % From;
    if (by.at[row][term] != 0)
      result.at[col][row] = fmaf(by.at[row][term], square.at[term][col], result.at[col][row]);
  }
  return result;
}

/// The matrix whose elements are `value(row, col)`.
template <int Side, class F>
__device__ __forceinline__ Matrix<Side, Side> square_of(F value) {
  Matrix<Side, Side> square;
#pragma unroll
  for (int i = 0; i < Side * Side; ++i) square.at[i / Side][i % Side] = value(i / Side, i % Side);
  return square;
}

/// Transforms both axes of `square`, and writes one value to each matrix of
/// `[points * points, ...]`. The matrices are `items` apart.
template <int Side>
__device__ __forceinline__ void spread(const Matrix<points, Side>& by,
                                       const Matrix<Side, Side>& square, float* to,
                                       std::int64_t items) {
  const auto values = transposed_product(by, transposed_product(by, square));
#pragma unroll
  for (int i = 0; i < points * points; ++i) to[i * items] = values.at[i / points][i % points];
}

/// The row-major input and weight of a convolution, and its geometry.
struct Convolution {
  /// A tile of one channel of one image.
  struct Place {
    std::int64_t channel;
    std::int64_t image;
    std::int64_t top;
    std::int64_t left;
  };

  /// The tile of an item of `grid`, which is over `[channels, images, tiles down, tiles across]`.
  __device__ static Place place_of(const Grid<usual_operands>& grid, std::int64_t item) {
    const std::int64_t left = grid.split(0, item) * tile;
    const std::int64_t top = grid.split(1, item) * tile;
    const std::int64_t image = grid.split(2, item);
    return {item, image, top, left};
  }

  /// The element of a channel that is some way from a tile's corner, or 0 in the padding.
  [[nodiscard]] __device__ float input(const Place& at, int down, int across) const {
    const std::int64_t top = at.top - padding_down;
    const std::int64_t left = at.left - padding_across;
    const std::int64_t corner = ((at.image * inputs + at.channel) * height + top) * width + left;
    const bool has_row = is_below(top + down, height);
    const bool has_col = is_below(left + across, width);
    return has_row && has_col ? x[corner + down * width + across] : 0;
  }

  /// One output as a plain sum of products, with no transforms.
  [[nodiscard]] __device__ float summed(Place at, int down, int across) const {
    const float* factor = weight + at.channel * inputs * taps * taps;
    float sum = 0;
    for (at.channel = 0; at.channel < inputs; ++at.channel) {
      for (int i = 0; i < taps * taps; ++i)
        sum = fmaf(*factor++, input(at, down + i / taps, across + i % taps), sum);
    }
    return sum;
  }

  const float* x;
  const float* weight;
  std::int64_t inputs;
  std::int64_t height;
  std::int64_t width;
  std::int64_t padding_down;
  std::int64_t padding_across;
};

/// Transforms the weight, into `[points * points, outputs, inputs]`.
struct WeightItem {
  __device__ void operator()(std::int64_t item) const {
    constexpr Transforms all = transforms();
    const auto tap = [&](int row, int col) { return weight[(item * taps + row) * taps + col]; };
    spread(all.of_weight, square_of<taps>(tap), out + item, items);
  }

  const float* weight;
  float* out;
  std::int64_t items;
};

/// Transforms the input's tiles, into `[points * points, inputs, tiles]`.
struct InputItem {
  __device__ void operator()(std::int64_t item) const {
    constexpr Transforms all = transforms();
    const auto at = Convolution::place_of(grid, item);
    const auto element = [&](int row, int col) { return conv.input(at, row, col); };
    spread(all.of_input, square_of<points>(element), out + item, grid.items());
  }

  Convolution conv;
  Grid<usual_operands> grid;
  float* out;
};

/// Transforms the sums, which are `[points * points, outputs, tiles]`, into the output's tiles.
struct OutputItem {
  __device__ void operator()(std::int64_t item) const {
    constexpr Transforms all = transforms();
    const auto sum = [&](int row, int col) {
      return sums[(row * points + col) * grid.items() + item];
    };
    const auto values = transposed_product(
        all.to_output, transposed_product(all.to_output, square_of<points>(sum)));
    const auto at = Convolution::place_of(grid, item);
    const int rows = at_most(height - at.top, tile);
    const int cols = at_most(width - at.left, tile);
    float* const corner =
        out + ((at.image * outputs + at.channel) * height + at.top) * width + at.left;
    bool are_finite = true;
#pragma unroll
    for (int row = 0; row < tile; ++row) {
      Group<float, tile> line{};
#pragma unroll
      for (int col = 0; col < tile; ++col) {
        line.put(col, values.at[row][col]);
        are_finite &= IsFinite{}(Lane(values.at[row][col])).value;
      }
      if (row < rows) line.store(corner + row * width, sizeof(float), cols);
    }
    // The transforms spread a NaN over its tile, and turn an infinity into NaN, so such a tile is
    // summed again directly.
#pragma unroll 1
    for (int i = 0; !are_finite && i < rows * cols; ++i)
      corner[i / cols * width + i % cols] = conv.summed(at, i / cols, i % cols);
  }

  Convolution conv;
  Grid<usual_operands> grid;
  const float* sums;
  float* out;
  std::int64_t outputs;
  std::int64_t height;
  std::int64_t width;
};

}  // namespace weft::detail::gpu::winograd
