// The module that extension_test.py calls, on either binder. Its name is WEFT_MODULE.

#if defined(WEFT_TEST_NANOBIND)
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "weft/interop/nanobind.hpp"
namespace binder = nanobind;
#define WEFT_DEFINE_MODULE NB_MODULE
#define WEFT_DEFINE_FIELD def_rw
#else
#include <pybind11/stl.h>

#include "weft/interop/pybind11.hpp"
namespace binder = pybind11;
#define WEFT_DEFINE_MODULE PYBIND11_MODULE
#define WEFT_DEFINE_FIELD def_readwrite
#endif

#include <complex>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "weft/io/npy.hpp"

namespace {

using weft::AnyTensor;
using weft::Tensor;
using weft::View;
using Floats = Tensor<float>;
using WithoutGil = binder::call_guard<binder::gil_scoped_release>;

/// A global, so that it is destroyed after the interpreter has ended.
Floats held;

struct Model {
  explicit Model(Floats first) : weights(std::move(first)) {}
  Floats weights;
};

template <class T>
std::uintptr_t address_of(const View<T>& view) {
  return reinterpret_cast<std::uintptr_t>(view.data());
}

void define_passing(binder::module_& m) {
  m.def("same", [](const Floats& t) { return t; });
  m.def("same_any", [](AnyTensor t) { return t; });
  m.def("copy", [](const Floats& t) { return t.clone(); });
  m.def("copy_complex", [](const Tensor<std::complex<double>>& t) { return t.clone(); });
  m.def("copy_view", [](View<const float> view) { return view.clone(); });
  m.def("tensor_address", [](const Floats& t) { return address_of(t.view()); });
  m.def("view_address", &address_of<const float>);
  m.def("fill", [](View<float> view, float value) { view.fill(value); });
  m.def("overwrite", [](Floats t) {
    t.set({0}, -1);
    return t;
  });
  m.def(
      "doubled", [](Floats t) { return std::move(t) * 2; }, WithoutGil());
  m.def("copy_views", [](const std::vector<View<const float>>& views) {
    std::vector<Floats> copies(views.size());
    for (std::size_t at = 0; at < views.size(); ++at) copies[at] = views[at].clone();
    return copies;
  });
  m.def(
      "size_if_any", [](const std::optional<Floats>& t) { return t ? t->size() : -1; },
      binder::arg("t") = binder::none());
}

void define_ownership(binder::module_& m) {
  m.def("made", [] {
    auto t = Floats{{0, 1, 2}, {3, 4, 5}}.transpose().flip(0);
    const auto address = address_of(t.view());
    return std::pair(std::move(t), address);
  });
  m.def("twice", [] {
    const Floats t{1, 2};
    return std::pair(t, t);
  });
  m.def("broadcast", [] { return Floats{1, 2}.expand({3, 2}); });
  m.def("unowned", [](View<const float> view) { return borrow(view); });
  m.def("hold", [](const Floats& t) { held = t; });
  m.def("hold_clone", [](const Floats& t) { held = t.clone(); });
  m.def("held", [] { return held; });
  m.def("held_reference", []() -> const Floats& { return held; });
  m.def("drop", [] { held = Floats(); });
  m.def(
      "drop_without_gil", [] { held = Floats(); }, WithoutGil());
  // The caller keeps the GIL, so a thread that waited for it would never end.
  m.def("drop_on_thread", [] { std::thread([] { held = Floats(); }).join(); });
  binder::class_<Model>(m, "Model")
      .def(binder::init<Floats>())
      .def(
          "__eq__", [](const Model&, const Floats&) { return true; }, binder::is_operator())
      .WEFT_DEFINE_FIELD("weights", &Model::weights);
}

void define_errors(binder::module_& m) {
  m.def("kind", [](double, const Floats&) { return "float32"; });
  m.def("kind", [](double, View<double>) { return "writable float64"; });
  m.def("kind", [](double, const Tensor<double>&) { return "float64"; });
  m.def("or_list", [](const Floats&) { return "array"; });
  m.def("or_list", [](const std::vector<double>&) { return "list"; });
  m.def("raises", [](const Floats&) {});
  m.def("raises", [](const Tensor<double>&) { throw binder::type_error("my own"); });
  m.def(
      "exact", [](const Floats&) {}, binder::arg("t").noconvert());
  m.def_submodule("inner").def("nested", [](const Floats&) {});
  m.def(
      "element", [](const Floats& t, int at) { return t(at); }, WithoutGil());
  m.def("reshaped", [](const Floats& t, int size) { return t.reshape({size}); });
  m.def("as_doubles", [](const AnyTensor& t) { return t.as<double>(); });
  m.def("load", [](const std::string& path) { return weft::load_npy(path); });
}

}  // namespace

WEFT_DEFINE_MODULE(WEFT_MODULE, m) {
#if defined(WEFT_TEST_NANOBIND)
  // A module that leaves the call out is tested too.
  if (std::getenv("WEFT_TEST_NO_REGISTRATION") == nullptr) weft::register_nanobind_errors();
#endif
  define_passing(m);
  define_ownership(m);
  define_errors(m);
}
