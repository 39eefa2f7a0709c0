// Each case must fail to compile with a few short errors, the first of which holds the text in its
// comment.

#include <algorithm>

#include "support/reference.hpp"
#include "weft/interop/lasting_view.hpp"
#ifdef BORROWED_TEMPORARY
#include "weft/interop/eigen.hpp"
#endif

/// A device that lacks one entry.
struct Unsorted : weft::test::Reference {
  static void sort() = delete;
};

void misuse([[maybe_unused]] const weft::Tensor<float>& x,
            [[maybe_unused]] const weft::Tensor<int>& k) {
#if defined(MIXED_TYPES)  // different element types
  static_cast<void>(x + k);
#elif defined(FLOATING_SCALAR)       // needs a floating-point tensor
  static_cast<void>(k * 0.5);
#elif defined(FLOAT_MASK)            // a mask or a logical operand must be bool
  static_cast<void>(mask_fill(x, x, 0));
#elif defined(FLOAT_INDEX)           // an index tensor must hold integers
  static_cast<void>(select(x, 0, x));
#elif defined(MIXED_DEVICES)         // different types of device
  static_cast<void>(x + x.to(weft::test::Reference{}));
#elif defined(BRANCH_IN_FUSE)        // cannot branch on an element
  static_cast<void>(fuse([](auto v) { return v > 0 ? v : v; }, x));
#elif defined(AND_IN_FUSE)           // write & instead of &&
  static_cast<void>(fuse([](auto v) { return v > 0 && v < 1; }, x));
#elif defined(CAPTURE_IN_FUSE)       // cannot use a captured tensor
  static_cast<void>(fuse([&](auto v) { return v + x; }, x));
#elif defined(ASSIGN_TO_SLICE)       // a write to a temporary tensor would be lost
  x.slice({0}) = x;
#elif defined(FILL_SLICE)            // a write to a temporary tensor would be lost
  x.slice({0}) = 0;
#elif defined(ADD_TO_SLICE)          // a write to a temporary tensor would be lost
  x.slice({0}) += 1;
#elif defined(INTEGER_LOG)           // needs floating-point elements
  static_cast<void>(log(k));
#elif defined(MAP_OF_TEMPORARY)      // a temporary tensor would not outlast this
  static_cast<void>(weft::detail::lasting_view(x + x));
#elif defined(STD_IN_FUSE)           // not std::sqrt
  static_cast<void>(fuse([](auto v) { return std::sqrt(v); }, x));
#elif defined(REDUCTION_IN_FUSE)     // fuse_tads
  static_cast<void>(fuse([](auto v) { return v - mean(v); }, x));
#elif defined(OPTIONAL_EQUALS)       // array_equal
  static_cast<void>(std::optional(x) == x);
#elif defined(MAX_OF_NUMBER)         // write maximum
  static_cast<void>(max(x, 0.0F));
#elif defined(BOOL_AXES)             // keepdims
  static_cast<void>(sum(x, true));
#elif defined(QUANTILE_ORDER)        // quantile takes q before the axis
  static_cast<void>(quantile(x, 0, 0.5));
#elif defined(FLOAT_COUNT)           // would be truncated
  static_cast<void>(topk(x, 1.9));
#elif defined(FLOAT_BOUND)           // would be truncated
  static_cast<void>(weft::Slice(0, 1.7));
#elif defined(STEP_FOR_COUNT)        // would be truncated
  static_cast<void>(weft::linspace<float>(0, 1, 0.1));
#elif defined(BOOL_ORDER)            // descending
  static_cast<void>(sort(x, true));
#elif defined(BOOL_OPTIONAL_AXIS)    // keepdims
  static_cast<void>(argmax(x, true));
#elif defined(BORROWED_TEMPORARY)    // a temporary matrix would not last
  const Eigen::MatrixXf a;
  static_cast<void>(weft::borrow((a + a).eval()));
#elif defined(ASSIGN_TO_ROW)         // write t.at
  x[0] = 1;
#elif defined(FILL_ROW)              // write t.at
  x[0].fill(1);
#elif defined(AT_OF_TEMPORARY)       // a write to a temporary tensor would be lost
  x[0].at(1) = 1;
#elif defined(AT_INDICES)            // for indices, use select_assign
  auto t = x;
  t.at(k) = 1;
#elif defined(AT_MIXED_TYPES)        // different element types
  auto t = x;
  t.at(t > 0) = k;
#elif defined(AT_READ_ONLY_VIEW)     // read-only; use mutable_view
  x.view().at(0) = 1;
#elif defined(ASSIGN_TO_VIEW)        // changes no element
  x.view()[0] = x.view()[1];
#elif defined(NUMBER_TO_VIEW)        // changes no element
  auto t = x;
  t.mutable_view()[0] = 1;
#elif defined(DEVICE_VIEW_RANGE)     // only host views can be iterated
  const auto there = x.to(weft::test::Reference{});
  static_cast<void>(there.view().begin());
#elif defined(COMPLEX_SORT)          // no order
  static_cast<void>(sort(make_complex(x, x)));
#elif defined(COMPLEX_LESS)          // no order
  static_cast<void>(make_complex(x, x) < make_complex(x, x));
#elif defined(COMPLEX_TO_REAL)       // would drop the imaginary part
  static_cast<void>(cast<float>(make_complex(x, x)));
#elif defined(BYTE_FLOAT_SUM)        // only store values
  static_cast<void>(sum(cast<weft::float8_e4m3>(x)));
#elif defined(COMPLEX_ARANGE)        // use linspace
  static_cast<void>(weft::arange<std::complex<float>>(std::complex<float>(1, 1)));
#elif defined(MIXED_WHERE)           // different element types
  static_cast<void>(where(x > 0, x, cast<double>(x)));
#elif defined(MIXED_SCATTER)         // different element types
  static_cast<void>(scatter_add(x, 0, k, k));
#elif defined(INTEGER_ODDS)          // needs floating-point elements
  weft::Philox random(1);
  static_cast<void>(bernoulli(random, k));
#elif defined(MIXED_LIST)            // with one element type
  static_cast<void>(weft::cat({x, k}));
#elif defined(VIEW_OF_TEMPORARY)     // would dangle
  const auto v = (x + x).view();
#elif defined(MAX_OF_TENSORS)        // write maximum
  static_cast<void>(max(x, x));
#elif defined(STD_MAX_IN_FUSE)       // write maximum
  static_cast<void>(fuse([](auto v) { return std::max(v, 0.0F); }, x));
#elif defined(BOOL_KEEPDIMS)         // write weft::keepdims
  static_cast<void>(sum(x, 0, true));
#elif defined(MASK_IN_BRACKETS)      // mask_select
  static_cast<void>(x[x > 0]);
#elif defined(INDICES_IN_BRACKETS)   // for indices select
  static_cast<void>(x[k]);
#elif defined(AT_WITHOUT_BRACES)     // write it in braces
  auto t = x;
  t.at(0, 1) = 2;
#elif defined(SHAPE_WITHOUT_BRACES)  // write it in braces
  static_cast<void>(x.reshape(2, 3));
#elif defined(PAD_WITHOUT_PAIRS)     // a list of pairs
  static_cast<void>(pad(x, {1, 1}));
#elif defined(NUMBER_TO_TENSOR)      // write t.fill
  auto t = x;
  t = 0;
#elif defined(MISSING_ENTRY)         // needs a device with the entry `sort`
  static_cast<void>(sort(x.to(Unsorted{})));
#endif
}
