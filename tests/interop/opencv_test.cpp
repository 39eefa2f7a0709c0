#include "weft/interop/opencv.hpp"

#include <array>
#include <cstdint>
#include <vector>

#include "support/checks.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("a region goes to OpenCV and back in place", "", std::uint8_t, std::int8_t,
                   std::uint16_t, std::int16_t, i32, float16, float, double) {
  std::vector<TestType> memory(6 * 7 * 3);
  const View<TestType> region =
      View<TestType>(memory.data(), {6, 7, 3}).slice({Slice(1, 6, 2), Slice(2, 6)});
  cv::Mat mat = as_opencv(region);
  CHECK((mat.rows == 3 && mat.cols == 4 && mat.channels() == 3 && !mat.isContinuous()));
  // OpenCV converts the number by the depth that it was told.
  cv::Mat(3, 4, CV_8UC3, cv::Scalar(1, 2, 100)).convertTo(mat, mat.type());
  CHECK(static_cast<int>(region(2, 3, 2)) == 100);
  CHECK(static_cast<int>(memory[0]) == 0);
  const auto back = from_opencv<TestType>(mat);
  CHECK(back.view().data() == region.data());
  CHECK(back.shape() == region.shape());
  CHECK(back.strides() == region.strides());
}

TEST_CASE("a tensor keeps its Mat alive and never writes to it") {
  cv::Mat image = cv::Mat(std::vector<float>{0, 1, 2, 3, 4, 5, 6, 7, 8}, true).reshape(1, 3);
  auto region = from_opencv<float>(image(cv::Rect(1, 1, 2, 2)));
  CHECK(region.view().data() == &image.at<float>(1, 1));
  CHECK(image.u->refcount == 2);
  auto written = from_opencv<float>(image);
  written.set({0, 0, 0}, 9);
  CHECK(is(from_opencv<float>(image.row(0)) * 2, {{{0}, {2}, {4}}}));
  CHECK(image.at<float>(0, 1) == 1);
  CHECK(image.at<float>(0, 0) == 0);
  CHECK(image.u->refcount == 2);
  CHECK(is(from_opencv<float>(image.diag()), {{{0}}, {{4}}, {{8}}}));
  image = cv::Mat::zeros(2, 2, CV_8U);
  CHECK(is(region.squeeze(2), {{4, 5}, {7, 8}}));
}

TEST_CASE("a Mat may have any number of axes, or no element") {
  const auto t = arange<float>(2 * 3 * 4 * 2).reshape({2, 3, 4, 2});
  const cv::Mat volume = as_opencv(t);
  CHECK((volume.dims == 3 && volume.channels() == 2 && volume.isContinuous()));
  CHECK(volume.at<cv::Vec2f>(1, 2, 3)[1] == 47);
  const auto part = t.slice({Slice(0, 2), Slice(1, 3), Slice(1, 4)});
  CHECK(is(from_opencv<float>(volume({cv::Range::all(), {1, 3}, {1, 4}})), part));
  CHECK(is(from_opencv<float>(as_opencv(part).clone()), part));

  const Tensor<float> m{{1, 2, 3}, {4, 5, 6}};
  CHECK(is(from_opencv<float>(as_opencv(m).t()).squeeze(2), m.transpose()));
  CHECK(is(from_opencv<float>(as_opencv(m.view().transpose().slice({1}))), {{{2}}, {{5}}}));
  CHECK(as_opencv(m.view().slice({1, 2})).at<float>(0, 0) == 6);
  CHECK(cv::sum(as_opencv(m.view().narrow(0, 1, 1).flip(0)))[0] == 15);

  CHECK(from_opencv<float>(cv::Mat()).shape() == Shape{0, 0, 1});
  CHECK(from_opencv<float>(as_opencv(View<float>(nullptr, {4, 0, 3}))).shape() == Shape{4, 0, 3});
  CHECK(as_opencv(View<float>()).empty());
}

#if CV_VERSION_MAJOR >= 5
TEST_CASE("a Mat of one axis or none keeps its elements") {
  const auto scalar = from_opencv<float>(cv::Mat(0, nullptr, CV_32F, cv::Scalar(7)));
  CHECK(is(scalar, full<float>({}, 7)));
  CHECK(is(from_opencv<float>(cv::Mat(0, nullptr, CV_32FC2, cv::Scalar(7, 8))), {7, 8}));
  CHECK_THROWS_AS(from_opencv<int>(cv::Mat(0, nullptr, CV_32F, cv::Scalar(7))), ValueError);
  const int length = 2;
  CHECK(is(from_opencv<float>(cv::Mat(1, &length, CV_32F, cv::Scalar(7))), full<float>({2, 1}, 7)));
}
#endif

TEST_CASE("what a Mat or a tensor cannot hold is refused") {
  CHECK(WEFT_ERROR(ValueError, from_opencv<float>(cv::Mat(2, 2, CV_8UC3))) ==
        "from_opencv: the Mat holds uint8 (CV_8UC3), not float32");
#if CV_VERSION_MAJOR < 5  // A later Mat has too few axes for this.
  CHECK(WEFT_ERROR(ShapeError, from_opencv<float>(cv::Mat(std::vector<int>(12, 1), CV_32F))) ==
        "from_opencv: the Mat's 12 axes and its channels are more than 12 axes");
#endif
  alignas(float) std::array<char, 8> bytes{};
  CHECK(WEFT_ERROR(ValueError, from_opencv<float>(cv::Mat(1, 1, CV_32F, &bytes[1]))) ==
        "from_opencv: the pointer is not aligned to 4 bytes");

  const auto t = zeros<float>({4, 6, 3});
  const auto image = t.view();
  CHECK(WEFT_ERROR(ShapeError, as_opencv(image.flip(2))) ==
        "as_opencv: shape [4, 6, 3] with strides [18, 3, -1] is not dense rows in ascending order, "
        "as a Mat is; use a contiguous() tensor");
  for (const auto& view :
       {image.flip(0), image.flip(1), image.swap_dims(0, 1), image.narrow(2, 0, 1),
        image.narrow(0, 0, 1).expand({4, 6, 3}), image.slice({0, 0}).unfold(0, 2, 1)}) {
    CHECK_THROWS_AS(as_opencv(view), ShapeError);
  }
  const auto one = image.slice({0, 0, 0});
  CHECK(WEFT_ERROR(ShapeError, as_opencv(one.expand({1, 1, 513}))) ==
        "as_opencv: the last axis of shape [1, 1, 513] is the channels, of which a Mat has 1 to " +
            std::to_string(CV_CN_MAX) + "; unsqueeze(-1) gives one channel");
  CHECK(WEFT_ERROR(ShapeError, as_opencv(one.expand({std::int64_t{1} << 31}))) ==
        "as_opencv: a size of shape [2147483648] does not fit a Mat's int");
}

}  // namespace
}  // namespace weft::test
