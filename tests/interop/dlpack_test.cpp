#include <array>
#include <string>
#include <utility>

#include "support/checks.hpp"
#include "weft/interop/dlpack.hpp"

namespace weft::test {
namespace {

/// Six floats of another library's, which counts the calls to its deleter.
struct Producer {
  Producer() {
    managed.dl_tensor = {values.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1},
                         shape.data(),  nullptr,     0};
    managed.manager_ctx = this;
    managed.deleter = [](DLManagedTensor* self) {
      ++static_cast<Producer*>(self->manager_ctx)->deletions;
    };
  }

  std::array<float, 6> values{0, 1, 2, 3, 4, 5};
  std::array<i64, 2> shape{2, 2};
  DLManagedTensor managed{};
  int deletions = 0;
};

TEST_CASE("an import honours null and negative strides and the byte offset") {
  Producer producer;
  DLTensor& given = producer.managed.dl_tensor;
  given.byte_offset = 2 * sizeof(float);
  CHECK(is(from_dlpack(&producer.managed).as<float>(), {{2, 3}, {4, 5}}));
  std::array<i64, 2> strides{3, -2};
  given.strides = strides.data();
  CHECK(is(from_dlpack(&producer.managed).as<float>(), {{2, 0}, {5, 3}}));
  CHECK(producer.deletions == 2);
  producer.managed.deleter = nullptr;
  CHECK(from_dlpack(&producer.managed).shape() == Shape{2, 2});
}

TEST_CASE("complex numbers come in aligned only to their parts, and go out again") {
  Producer producer;
  DLTensor& given = producer.managed.dl_tensor;
  given.ndim = 1;
  given.dtype = {kDLComplex, 64, 1};
  given.byte_offset = sizeof(float);
  const AnyTensor held = from_dlpack(&producer.managed);
  CHECK(is(from_dlpack(to_dlpack(held)).as<c64>(), {c64(1, 2), c64(3, 4)}));
}

TEST_CASE("a broadcast is exported as a copy, since a write would show in other elements") {
  DLManagedTensor* const managed = to_dlpack(Tensor<float>{1, 2}.expand({3, 2}));
  static_cast<float*>(managed->dl_tensor.data)[0] = 9;
  CHECK(is(from_dlpack(managed).as<float>(), {{9, 2}, {1, 2}, {1, 2}}));
}

TEST_CASE("an import is never written to, and ends with its last tensor") {
  Producer producer;
  auto row = from_dlpack(&producer.managed).as<float>().slice({1});
  CHECK(row.data() == &producer.values[2]);
  CHECK(producer.deletions == 0);
  row += 10;
  CHECK(producer.values[2] == 2);
  CHECK(producer.deletions == 1);
}

TEST_CASE("a refused import names its cause, and is deleted") {
  const auto cause = [](auto change) {
    Producer producer;
    change(producer.managed.dl_tensor);
    std::string message = WEFT_ERROR(Error, from_dlpack(&producer.managed));
    CHECK(producer.deletions == 1);
    return message;
  };
  CHECK(cause([](DLTensor& t) { t.device.device_type = kDLCUDA; }) ==
        "from_dlpack: device type 2 is not host memory");
  CHECK(cause([](DLTensor& t) { t.dtype.lanes = 4; }) ==
        "from_dlpack: type code 2 with 32 bits and 4 lanes is not supported");
  CHECK(cause([](DLTensor& t) { t.ndim = 13; }) ==
        "from_dlpack: rank 13 is not from 0 to 12, or has no shape");
  CHECK(cause([](DLTensor& t) { t.shape[0] = -1; }) ==
        "from_dlpack: shape [-1, 2] has a negative size");
  CHECK(cause([](DLTensor& t) { t.byte_offset = 1; }) ==
        "from_dlpack: the pointer is not aligned to 4 bytes");
  CHECK(cause([](DLTensor& t) { t.data = nullptr; }) ==
        "from_dlpack: the pointer is null, but shape [2, 2] is not empty");
  CHECK(WEFT_ERROR(ValueError, from_dlpack(static_cast<DLManagedTensor*>(nullptr))) ==
        "from_dlpack: the pointer is null");
}

TEST_CASE("an export shares memory only if nothing else does") {
  auto t = Tensor<bfloat16>{{1, 2}, {3, 4}}.transpose();
  const void* const memory = t.view().data();
  const auto is_in_place = [&](DLManagedTensor* managed) {
    const bool is_same = managed->dl_tensor.data == memory;
    CHECK(managed->dl_tensor.dtype.code == kDLBfloat);
    CHECK(is(from_dlpack(managed).as<bfloat16>(), {{1, 3}, {2, 4}}));
    return is_same;
  };
  CHECK(!is_in_place(to_dlpack(t)));
  CHECK(!is_in_place(to_dlpack(t.flip(0).flip(0))));
  CHECK(!is_in_place(to_dlpack(borrow(t.view()))));
  DLManagedTensor* const given_up = to_dlpack(std::move(t));
  CHECK(is_in_place(given_up));
}

#if defined(DLPACK_MAJOR_VERSION)
TEST_CASE("a versioned export is read-only if it is shared, and another major version is refused") {
  Tensor<int> t{1, 2};
  DLManagedTensorVersioned* const shared = to_dlpack_versioned(t);
  CHECK(shared->dl_tensor.data == t.data());
  CHECK(shared->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
  t += 1;
  CHECK(is(from_dlpack(shared).as<int>(), {1, 2}));
  DLManagedTensorVersioned* const given = to_dlpack_versioned(std::move(t));
  CHECK(given->flags == 0);
  given->version.major = 2;
  CHECK(WEFT_ERROR(ValueError, from_dlpack(given)) == "from_dlpack: major version 2 is not 1");
}
#endif

}  // namespace
}  // namespace weft::test
