#pragma once

// Checks the options of a transform, and settles what they leave out.

#include <cmath>
#include <cstdint>
#include <optional>

#include "weft/backend/fourier.hpp"
#include "weft/fft/options.hpp"

namespace weft::detail::inline WEFT_ISA {

/// What a transform takes and gives. Half a spectrum is the first `n / 2 + 1` terms of a real
/// line's, along the last of the axes.
enum class FourierForm { whole, to_half, from_half };

/// The sign of a transform's exponent, and whether `Norm` counts the transform as an inverse.
struct FourierDirection {
  Exponent exponent;
  bool is_inverse;
};

inline constexpr FourierDirection forward_fourier{Exponent::negative, false};
inline constexpr FourierDirection inverse_fourier{Exponent::positive, true};

/// One transform with its options checked: the axes, their lengths, the shapes and the scale.
class FourierRequest {
 public:
  WEFT_NOINLINE FourierRequest(const char* name, FourierForm its_form, FourierDirection its_way,
                               const Shape& input, const fft::FftOptions& options)
      : op(name), form(its_form), way(its_way), shape(input) {
    add(options.axis, options.n.given, true);
    set_scale(options.norm);
  }

  FourierRequest(const char* name, FourierForm its_form, FourierDirection its_way,
                 const Shape& input, const fft::Fft2Options& options)
      : FourierRequest(name, its_form, its_way, input,
                       fft::FftnOptions{options.s, options.axes, options.norm}) {}

  WEFT_NOINLINE FourierRequest(const char* name, FourierForm its_form, FourierDirection its_way,
                               const Shape& input, const fft::FftnOptions& options)
      : op(name), form(its_form), way(its_way), shape(input) {
    const Shape& sizes = options.s;
    int count = static_cast<int>(options.axes.size());
    if (options.axes.is_all()) count = sizes.empty() ? input.rank() : sizes.rank();
    if (!sizes.empty() && sizes.rank() != count)
      fail<ValueError>("{}: s is {}, but there are {} axes", op, sizes, count);
    if (count == 0 && form != FourierForm::whole)
      fail<IndexError>("{}: there is no axis to transform", op);
    static_cast<void>(AxisSet(op, options.axes, input.rank()));
    for (int i = 0; i < count; ++i) {
      const int axis = normalize_axis(
          op, options.axes.is_all() ? i - count : options.axes.begin()[i], input.rank());
      std::optional<std::int64_t> length;
      if (!sizes.empty()) length = sizes[i] == -1 ? input[axis] : sizes[i];
      add(axis, length, i + 1 == count);
    }
    set_scale(options.norm);
  }

  const char* op;
  FourierForm form;
  FourierDirection way;
  /// The shape of the result.
  Shape shape;
  /// The shape that the input is cut to, or padded to with zeros.
  Shape read = shape;
  /// The axes to transform, and in `lengths` their numbers of points. A complex transform of one
  /// point changes nothing, and is left out.
  Shape axes;
  Shape lengths;
  double scale = 1;

 private:
  void add(int given_axis, std::optional<std::int64_t> given_length, bool is_last) {
    const int axis = normalize_axis(op, given_axis, shape.rank());
    const FourierForm own = is_last ? form : FourierForm::whole;
    const std::int64_t length =
        given_length.value_or(own == FourierForm::from_half ? 2 * (shape[axis] - 1) : shape[axis]);
    if (length < 1) {
      fail<ValueError>("{}: axis {} of size {} would have {} points, but needs at least 1", op,
                       axis, shape[axis], length);
    }
    shape[axis] = own == FourierForm::to_half ? length / 2 + 1 : length;
    read[axis] = own == FourierForm::from_half ? length / 2 + 1 : length;
    if (length == 1 && own == FourierForm::whole) return;
    axes.push_back(axis);
    lengths.push_back(length);
  }

  void set_scale(fft::Norm norm) {
    double points = 1;
    for (const std::int64_t length : lengths) points *= static_cast<double>(length);
    if (norm == fft::Norm::ortho) scale = 1 / std::sqrt(points);
    if (norm == (way.is_inverse ? fft::Norm::backward : fft::Norm::forward)) scale = 1 / points;
  }
};

}  // namespace weft::detail::inline WEFT_ISA
