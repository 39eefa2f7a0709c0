// A Python module written with weft. `pip install .` in this folder builds it.

#include <weft/interop/nanobind.hpp>

namespace nb = nanobind;
using namespace nb::literals;

namespace {

template <class T>
weft::Tensor<T> standardize(const weft::Tensor<T>& table) {
  return (table - mean(table, 0)) / stddev(table, 0);
}

void limit(weft::View<float> values, float low, float high) {
  values.assign(clamp(values, low, high));
}

}  // namespace

NB_MODULE(weft_example, m) {
  weft::register_nanobind_errors();
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  const char* const about = "A new table, whose columns have a mean of 0 and a deviation of 1.";
  m.def("standardize", standardize<float>, "table"_a, without_gil, about);
  m.def("standardize", standardize<double>, "table"_a, without_gil, about);
  m.def("limit", limit, "values"_a, "low"_a, "high"_a, without_gil, "Clamps an array in place.");
}
