#include "small_ops.hpp"

namespace bench {
namespace {

const std::initializer_list<Call> calls{
    WEFT_CALL(exp(x)),
    WEFT_CALL(exp2(x)),
    WEFT_CALL(expm1(x)),
    WEFT_CALL(log(x)),
    WEFT_CALL(log2(x)),
    WEFT_CALL(log10(x)),
    WEFT_CALL(log1p(x)),
    WEFT_CALL(cbrt(x)),
    WEFT_CALL(erf(x)),
    WEFT_CALL(erfc(x)),
    WEFT_CALL(lgamma(x)),
    WEFT_CALL(sigmoid(x)),
    WEFT_CALL(sin(x)),
    WEFT_CALL(cos(x)),
    WEFT_CALL(tan(x)),
    WEFT_CALL(asin(x)),
    WEFT_CALL(acos(x)),
    WEFT_CALL(atan(x)),
    WEFT_CALL(sinh(x)),
    WEFT_CALL(cosh(x)),
    WEFT_CALL(tanh(x)),
    WEFT_CALL(asinh(x)),
    WEFT_CALL(acosh(x)),
    WEFT_CALL(atanh(x)),
    WEFT_CALL(pow(x, y)),
    WEFT_CALL(hypot(x, y)),
    WEFT_CALL(logaddexp(x, y)),
    WEFT_CALL(atan2(x, y)),
    WEFT_CALL(make_complex(x, y)),
    WEFT_CALL(real(z)),
    WEFT_CALL(imag(z)),
    WEFT_CALL(conj(z)),
    WEFT_CALL(abs(z)),
    WEFT_CALL(angle(z)),
    WEFT_CALL(exp(z)),
    WEFT_CALL(log(z)),
    WEFT_CALL(sqrt(z)),
    WEFT_CALL(z* z),
    WEFT_CALL(z / z),
};

const Family family("Math and complex numbers", calls);

}  // namespace
}  // namespace bench
