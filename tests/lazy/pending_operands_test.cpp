// Each way to use a tensor's elements waits for a pending tensor, on its own thread or another.

#include <map>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "lazy/settings.hpp"
#include "support/files.hpp"
#include "weft/fft.hpp"
#include "weft/interop/dlpack.hpp"
#include "weft/interop/eigen.hpp"
#include "weft/io/npy.hpp"
#include "weft/io/safetensors.hpp"
#include "weft/linalg.hpp"

namespace weft::test {
namespace {

using Matrix = Tensor<float>;
using MatrixUse = AnyTensor (*)(const Matrix&);

constexpr i64 pending_side = 24;

/// Each use is given a square matrix of small whole numbers, whose sums are exact.
void check_uses_of_pending(const std::map<std::string, MatrixUse>& uses) {
  const InLazyMode mode({.threads = 2});
  Philox random(4);
  for (const auto& [name, use] : uses) {
    for (const bool on_other_thread : {false, true}) {
      CAPTURE(name, on_other_thread);
      // New values each time, so that no recycled block holds the right ones by chance.
      const auto halves = cast<float>(integers<int>(random, {pending_side, pending_side}, 0, 12));
      AnyTensor result;
      lazily([&, use = use] {
        Matrix t = halves + halves;
        if (on_other_thread) {
          std::thread([&] { result = use(t); }).join();
        } else {
          result = use(t);
        }
        t += halves;
      });
      CHECK(identical(result, use(halves + halves)));
    }
  }
}

#define WEFT_USE(...)                                                      \
  {                                                                        \
#__VA_ARGS__, [](const Matrix& t) -> AnyTensor { return __VA_ARGS__; } \
  }

Tensor<u8> characters_of(const std::string& text) {
  return from_data(std::vector<u8>(text.begin(), text.end()));
}

Matrix ones_matrix() {
  return ones<float>({pending_side, pending_side});
}

/// A matrix of ones, after `write` has changed it.
Matrix ones_after(FunctionRef<void(Matrix&)> write) {
  Matrix target = ones_matrix();
  write(target);
  return target;
}

Matrix start_of_third(const Tads<float>& rows) {
  return {rows.view(2)(0), rows.view(2)(1)};
}

/// The tensor that `load` finds in the file that `save` wrote.
AnyTensor through_file(FunctionRef<void(const std::string&)> save,
                       FunctionRef<AnyTensor(const std::string&)> load) {
  const ScratchDirectory directory;
  save(directory / "file");
  return load(directory / "file");
}

/// The first element, as a consumer of DLPack reads it.
Matrix first_exported(DLManagedTensor* managed) {
  const float first = *static_cast<const float*>(managed->dl_tensor.data);
  managed->deleter(managed);
  return {first};
}

TEST_CASE("the members of a pending tensor wait for its elements") {
  check_uses_of_pending({
      WEFT_USE(Matrix{t(3, 4), t(5, 6)}),
      WEFT_USE(Matrix{t[{3, 4}].item(), t[{5, 6}].item()}),
      WEFT_USE(Matrix{t.data()[7], t.data()[8]}),
      WEFT_USE(Matrix{t.view()(3, 4), t.view()(5, 6)}),
      WEFT_USE(from_data(std::vector<float>(t.begin(), t.end()))),
      WEFT_USE(from_data(t.to_vector())),
      WEFT_USE(from_data((t > 9).to_vector())),
      WEFT_USE(from_data(t, {t.size()})),
      WEFT_USE(t.clone()),
      WEFT_USE(t.transpose().flatten()),
      WEFT_USE(t.to(Reference{}).to(Cpu{})),
      WEFT_USE(characters_of(to_string(t))),
      WEFT_USE(characters_of((std::ostringstream() << t).str())),
      WEFT_USE(AnyTensor(t).cast<double>()),
  });
}

TEST_CASE("writes wait for a pending right side, mask or target") {
  check_uses_of_pending({
      WEFT_USE(ones_after([&](Matrix& to) { to += t; })),
      WEFT_USE(ones_after([&](Matrix& to) { to.at(2) = t[3]; })),
      WEFT_USE(ones_after([&](Matrix& to) { to.at(2) += t[3]; })),
      WEFT_USE(ones_after([&](Matrix& to) { to.at(to > 0) = t; })),
      WEFT_USE(ones_after([&](Matrix& to) { to.at(t > 9) = mask_select(t, t > 9); })),
      WEFT_USE(ones_after([&](Matrix& to) { to.mutable_view().assign(t); })),
      WEFT_USE(ones_after([&](Matrix& to) { to.mutable_view().at(2) += t[3]; })),
      WEFT_USE(ones_after([&](Matrix& to) {
        (to = t).set({1, 2}, 5);
      })),
      WEFT_USE(ones_after([&](Matrix& to) { (to = t).mutable_view()(1, 2) = 5; })),
      WEFT_USE(ones_after([&](Matrix& to) {
        const auto writer = to.mutable_view();
        to = t;
        writer(1, 2) += writer(3, 4);
      })),
      WEFT_USE(slice_assign(ones_matrix(), {2}, t[3])),
      WEFT_USE(select_add(ones_matrix(), 0, {1, 1}, t[Slice(0, 2)])),
  });
}

TEST_CASE("ops of every family wait for a pending operand") {
  check_uses_of_pending({
      WEFT_USE(exp(t)),
      WEFT_USE(bitcast<int>(t)),
      WEFT_USE(mean(t, 0)),
      WEFT_USE(var(t, 1)),
      WEFT_USE(softmax(t, 1)),
      WEFT_USE(argmax(t, 1)),
      WEFT_USE(fuse_tads(
          {1}, [](auto row) { return row - max(row); }, t)),
      WEFT_USE(compare_along(ones_matrix() * 9, 1, t[0], Compare::less)),
      WEFT_USE(map_elements([](float value) { return value + 1; }, t)),
      WEFT_USE(tads(t, 1)[2] + 1),
      WEFT_USE(start_of_third(tads(t, 1))),
      WEFT_USE(cumsum(t, 0)),
      WEFT_USE(sort(t)),
      WEFT_USE(unique(t)),
      WEFT_USE(quantile(t, t[0] / 32)),
      WEFT_USE(repeat(t, cast<int>(t)[{0, 1}], 0)),
      WEFT_USE(argwhere((t + 1)[{0, 1}])),
      WEFT_USE(characters_of(WEFT_ERROR(IndexError, take(Matrix(), 0, cast<int>(t))))),
      WEFT_USE(take(t, 0, cast<int>(t[0]))),
      WEFT_USE(weft::cat({ones_matrix(), t})),
      WEFT_USE(weft::stack(std::vector{ones_matrix(), t})),
      WEFT_USE(pad(t, {{1, 2}, {2, 1}}, Pad::reflect)),
      WEFT_USE(tril(t)),
      WEFT_USE(diag(t[0])),
      WEFT_USE(rolling_max(t, 3)),
      WEFT_USE(matmul(ones_matrix(), t)),
      WEFT_USE(fft::rfft(t)),
  });
}

TEST_CASE("files and other libraries wait for a pending tensor") {
  check_uses_of_pending({
      WEFT_USE(through_file([&](const auto& path) { save_npy(path, t); },
                            [](const auto& path) { return load_npy(path); })),
      WEFT_USE(through_file([&](const auto& path) { save_npy(path, t.transpose()); },
                            [](const auto& path) { return load_npy(path); })),
      WEFT_USE(through_file(
          [&](const auto& path) {
            save_safetensors(path, {{"t", t}});
          },
          [](const auto& path) { return load_safetensors(path).at("t"); })),
      WEFT_USE(through_file(
          [&](const auto& path) {
            save_safetensors(path, std::map<std::string, Matrix>{{"t", t}});
          },
          [](const auto& path) { return load_safetensors(path).at("t"); })),
      WEFT_USE(first_exported(to_dlpack(t))),
      WEFT_USE(first_exported(to_dlpack(t + t))),
      WEFT_USE(from_dlpack(to_dlpack(AnyTensor(t + t)))),
      WEFT_USE(Matrix{as_eigen(t)(3, 4), as_eigen(t)(5, 6)}),
      WEFT_USE(from_eigen(as_eigen(t))),
  });
}

#undef WEFT_USE

}  // namespace
}  // namespace weft::test
