// Every opt-in header that has a dependency, in one program.

#include <iostream>
#include <weft/interop/dlpack.hpp>
#include <weft/interop/eigen.hpp>
#include <weft/io/csv.hpp>
#include <weft/io/npz.hpp>
#include <weft/io/safetensors.hpp>
#include <weft/lazy.hpp>
#include <weft/linalg.hpp>

#if defined(WITH_OPENCV)
#include <weft/interop/opencv.hpp>
#endif

int main() {
#if defined(WITH_OPENCV)
  if (weft::from_opencv<float>(cv::Mat::eye(2, 2, CV_32F))(1, 1, 0) != 1) return 1;
#endif
  weft::save_csv("t.csv", weft::from_eigen(Eigen::Vector2i(3, 4)));
  weft::save_npz("t.npz", {{"t", weft::load_csv<int>("t.csv").values.reshape({2})}});
  weft::save_safetensors("t.safetensors", weft::load_npz("t.npz"));
  const auto t = weft::from_dlpack(to_dlpack(weft::load_safetensors("t.safetensors", "t")));
  std::cout << weft::lazily([&] { return norm(t.as<int>()); }) << ' ' << WEFT_VERSION_MAJOR << '.'
            << WEFT_VERSION_MINOR << '.' << WEFT_VERSION_PATCH << '\n';
}
