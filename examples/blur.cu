// A kernel of your own on weft's views: a 3 by 3 box blur, with zeros beyond the edges.

#include <exception>
#include <iostream>
#include <weft/cuda.hpp>

namespace {

using weft::Cuda;

/// Views pass by value, with any strides. Their checked members take care of the edges.
__global__ void blur(weft::View<const float, Cuda> image, weft::View<float, Cuda> blurred) {
  const int row = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  const int col = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  float total = 0;
  for (int down = -1; down <= 1; ++down) {
    for (int across = -1; across <= 1; ++across)
      total += image.read_checked({row + down, col + across});
  }
  blurred.write_checked({row, col}, total / 9);
}

}  // namespace

int main() try {
  constexpr int side = 1000;
  constexpr int tile = 16;
  constexpr int tiles = (side + tile - 1) / tile;
  const Cuda gpu;
  weft::Philox random(1);
  const auto image = weft::uniform<float>(random, {side, side}, 0, 1, gpu).transpose();
  auto blurred = empty_like(image);
  blur<<<dim3(tiles, tiles), dim3(tile, tile), 0, gpu.stream>>>(image.view(),
                                                                blurred.mutable_view());

  // The CPU works out the same thing while the result is on its way.
  const auto on_host = image.to(weft::Cpu{});
  const weft::ReadBack result(blurred);
  const auto expected = mean(pad(on_host, {{1, 1}}).unfold(0, 3, 1).unfold(1, 3, 1), {2, 3});
  std::cout << "same as the CPU: " << std::boolalpha << allclose(result.get(), expected) << '\n';
} catch (const std::exception& error) {
  std::cerr << "blur: " << error.what() << '\n';
  return 1;
}
