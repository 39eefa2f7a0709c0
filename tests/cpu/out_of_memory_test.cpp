// Every allocation of an op fails in its turn: once, and from then on.

#include <functional>
#include <utility>

#include "support/allocations.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "weft/interop/dlpack.hpp"
#include "weft/interop/eigen.hpp"
#include "weft/io/npy.hpp"
#include "weft/io/safetensors.hpp"
#if defined(WEFT_TEST_NPZ)
#include "weft/io/npz.hpp"
#endif

namespace weft::test {
namespace {

// These tests look at arguments after moving them, since a throw must leave them whole.
// NOLINTBEGIN(bugprone-use-after-move, performance-move-const-arg)

/// Calls `prepare` before each try at `op`, which must leak nothing and leave all whole if it
/// throws.
void fail_each_allocation(FunctionRef<void()> prepare, FunctionRef<void()> op,
                          FunctionRef<bool()> is_whole) {
  prepare();
  op();  // The pool is made once, and stays.
  int throws = 0;
  for (const std::size_t refused : {1U, 1000000U}) {
    for (std::size_t granted = 0;; ++granted) {
      prepare();
      const Shortage shortage = when_memory_runs_out(granted, refused, op);
      if (!shortage.was_met) break;
      if (!shortage.threw) continue;
      ++throws;
      CAPTURE(granted, refused);
      REQUIRE(shortage.growth == 0);
      REQUIRE(is_whole());
    }
  }
  CHECK(throws > 0);
}

TEST_CASE("an op that runs out of memory leaves its arguments whole") {
  using Floats = Tensor<float>;
  const ThreadCount threads(3);
  const auto original = (arange<float>(60000) % 97).reshape({3, 20000});
  const Tensor<int> index{2, 0, 2};
  const auto chances = original / 100;
  Floats t;
  Philox random(0);
  const std::vector<std::function<Floats()>> ops{
      [&] { return std::move(t) + t.flip(1); },
      [&] { return t += t.flip(0); },
      [&] { return select_add(std::move(t), 0, index, 1, OutOfRange::drop); },
      [&] { return scatter_nd(std::move(t), index.unsqueeze(1), 1); },
      [&] { return slice_assign(std::move(t), {Slice(1, {})}, t.narrow(0, 0, 2)); },
      [&] { return softmax(std::move(t), 0); },
      [&] {
        return tile(std::move(t), {2, 2});
      },
      [&] { return diff(std::move(t), 2); },
      [&] { return cumsum(t, 1) + sum(t); },
      [&] { return topk(t, 5).values + sort(t).narrow(1, 0, 5); },
      [&] { return mask_select(t, compare_along(t, 1, index, Compare::less)); },
      [&] { return cat(chunk(t, 7, 1), 1); },
      [&] { return bernoulli(random, chances).size() > 0 ? t : Floats(); },
      [&] { return from_dlpack(to_dlpack(t)).as<float>(); },
      [&] {
        t.mutable_view().assign(t.view().flip(1));
        return Floats();
      },
      [&] {
        DLManagedTensor* const managed = to_dlpack(std::move(t));
        managed->deleter(managed);
        return Floats();
      }};
  for (std::size_t number = 0; number < ops.size(); ++number) {
    CAPTURE(number);
    fail_each_allocation([&] { t = original.clone(), random = Philox(0); }, [&] { ops[number](); },
                         [&] { return is(t, original) && random == Philox(0); });
  }
}

TEST_CASE("a container that cannot be adopted keeps its elements") {
  std::vector<int> vector;
  fail_each_allocation(
      [&] {
        vector = {1, 2};
      },
      [&] { static_cast<void>(from_data(std::move(vector), {2})); },
      [&] { return vector.size() == 2; });
  Eigen::MatrixXf matrix;
  fail_each_allocation([&] { matrix.setOnes(2, 3); },
                       [&] { static_cast<void>(from_eigen(std::move(matrix))); },
                       [&] { return matrix.size() == 6; });
}

TEST_CASE("running out of memory leaves the old file whole, and no other") {
  const ScratchDirectory directory;
  const std::string path = directory / "t";
  const auto t = arange<int>(6).reshape({2, 3}).transpose();
  const NamedTensors tensors{{"a name that is too long to lie inside its string", t}, {"b", t}};
  const auto check_format = [&](FunctionRef<void()> save, FunctionRef<void()> load) {
    fail_each_allocation([&] { directory.write("t", "old"); }, save,
                         [&] { return directory.read("t") == "old" && directory.entries() == 1; });
    const std::string saved = directory.read("t");
    fail_each_allocation([] {}, load, [&] { return directory.read("t") == saved; });
  };
  check_format([&] { save_npy(path, t); },
               [&] { static_cast<void>(std::pair(load_npy(path), map_npy(path))); });
  check_format(
      [&] {
        save_safetensors(path, tensors, {{"key", "text"}});
      },
      [&] { static_cast<void>(std::pair(load_safetensors(path), map_safetensors(path))); });
#if defined(WEFT_TEST_NPZ)
  check_format([&] { save_npz(path, tensors); }, [&] { static_cast<void>(load_npz(path)); });
#endif
}

// NOLINTEND(bugprone-use-after-move, performance-move-const-arg)

}  // namespace
}  // namespace weft::test
