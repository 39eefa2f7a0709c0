#include "weft/cpu/kernels/products/tile_grid.hpp"

#include "support/catch.hpp"

namespace weft::test {
namespace {

TEST_CASE("a product's tiles are halved for thieves, but not below the least sides") {
  using detail::TileGrid;
  constexpr detail::BlockSize whole{1536, 1024};
  constexpr std::int64_t panel = 64;
  const TileGrid one_each = TileGrid::of(1, whole, whole, panel, 2);
  REQUIRE(one_each.count() == 2);
  CHECK(one_each.refined(whole, 8, {384, 128}, panel).count() == 8);

  const TileGrid finest = one_each.refined(whole, 1000, {384, 128}, panel);
  CHECK(finest.tile.rows == 384);
  CHECK(finest.tile.cols == 128);
  CHECK(finest.count() == 32);
}

}  // namespace
}  // namespace weft::test
