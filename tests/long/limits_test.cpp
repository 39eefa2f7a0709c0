// Tensors of more than 2^32 elements and bytes, where any 32-bit count or offset would wrap. It
// takes about 13 GiB of memory, and 9 GiB of disk.

#include <filesystem>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "weft/io/npy.hpp"
#include "weft/io/npz.hpp"
#include "weft/io/safetensors.hpp"

namespace weft::test {
namespace {

constexpr i64 huge_rows = 65539;
constexpr i64 huge_cols = 65537;
constexpr i64 huge_size = huge_rows * huge_cols;
constexpr i64 past_31_bits = (i64{1} << 31) + 5;
constexpr i64 past_32_bits = (i64{1} << 32) + 7;

/// Ones, but for a 2, a 3 and a 4 at those two positions and at the last.
Tensor<u8> marked() {
  set_cache_limit(0);
  auto t = ones<u8>({huge_size});
  t.set({past_31_bits}, 2);
  t.set({past_32_bits}, 3);
  t.set({-1}, 4);
  return t.reshape({huge_rows, huge_cols});
}

TEST_CASE("huge tensors compare") {
  const auto t = marked();
  const Tensor<i64> marks{past_31_bits, past_32_bits, huge_size - 1};
  CHECK(is(argwhere((t > 1).flatten()).squeeze(1), marks));
  CHECK(is(mask_select(t, compare_along(t, 1, ones<double>({huge_rows}), Compare::greater)),
           {2, 3, 4}));
  CHECK(is(argwhere(t.transpose() == 4), {{huge_cols - 1, huge_rows - 1}}));
  CHECK(mask_select(t, t != 2).size() == huge_size - 1);
}

TEST_CASE("huge tensors reduce") {
  const auto t = marked();
  CHECK(sum(t).item() == huge_size + 6);
  CHECK(count_nonzero(t).item() == huge_size);
  CHECK(argmax(t).item() == huge_size - 1);
  CHECK(argmax(t.flatten().narrow(0, 0, huge_size - 1)).item() == past_32_bits);
  CHECK(sum(t, 0)(-1) == huge_rows + 3);
  CHECK(sum(t, 1)(past_32_bits / huge_cols) == huge_cols + 2);
  CHECK(argmax(t, 0)(past_31_bits % huge_cols) == past_31_bits / huge_cols);
  CHECK(fuse_any([](auto v) { return v == 4; }, t));
}

TEST_CASE("huge tensors are gathered and scattered") {
  auto t = marked().flatten();
  const Tensor<i64> places{past_32_bits, 7, past_31_bits, -1};
  CHECK(is(gather(t, 0, places), {3, 1, 2, 4}));
  CHECK(array_equal(select(t.reshape({huge_rows, huge_cols}), 0, arange<int>(huge_rows).flip(0)),
                    t.reshape({huge_rows, huge_cols}).flip(0)));
  // The result and the index have as many elements too.
  CHECK(sum(gather(t, 0, Tensor<i64>{past_32_bits}.expand({huge_size}))).item() == 3 * huge_size);
  t = scatter_add(std::move(t), 0, places, 10);
  CHECK(is(gather(t, 0, places), {13, 11, 12, 14}));
}

TEST_CASE("huge tensors are joined") {
  const auto t = marked();
  CHECK(array_equal(cat({t.narrow(1, 0, 3), t.narrow(1, 3, huge_cols - 3)}, 1), t));
  const auto twice = cat({t.flatten(), t.flatten()});
  CHECK(twice(huge_size + past_32_bits) == 3);
  CHECK(sum(twice).item() == 2 * (huge_size + 6));
}

TEST_CASE("huge tensors are saved and loaded") {
  const ScratchDirectory directory;
  const std::string path = directory / "huge";
  const auto t = marked();
  const NamedTensors both{{"huge", t}, {"later", Tensor<u8>{5}}};

  save_npy(path, t.flip(1));
  CHECK(array_equal(load_npy<u8>(path), t.flip(1)));
  CHECK(array_equal(map_npy<u8>(path), t.flip(1)));

  save_safetensors(path, both);
  CHECK(array_equal(load_safetensors<u8>(path, "huge"), t));
  CHECK(is(load_safetensors<u8>(path, "later"), {5}));
  CHECK(is(map_safetensors(path).at("later").as<u8>(), {5}));

  for (const Compression compression : {Compression::stored, Compression::deflated}) {
    save_npz(path, both, compression);
    CHECK(array_equal(load_npz<u8>(path, "huge", InflateLimit{2 * huge_size}), t));
    CHECK(is(load_npz<u8>(path, "later"), {5}));
  }
}

}  // namespace
}  // namespace weft::test
