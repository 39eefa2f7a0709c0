#include <weft/fft.hpp>

#include "small_ops.hpp"

namespace bench {
namespace {

const std::initializer_list<Call> calls{
    WEFT_CALL(fft::fft(z)),      WEFT_CALL(fft::ifft(z)),     WEFT_CALL(fft::rfft(x)),
    WEFT_CALL(fft::irfft(z)),    WEFT_CALL(fft::hfft(z)),     WEFT_CALL(fft::ihfft(x)),
    WEFT_CALL(fft::fft2(a)),     WEFT_CALL(fft::ifft2(a)),    WEFT_CALL(fft::rfft2(a)),
    WEFT_CALL(fft::irfft2(a)),   WEFT_CALL(fft::fftn(z)),     WEFT_CALL(fft::ifftn(z)),
    WEFT_CALL(fft::rfftn(x)),    WEFT_CALL(fft::irfftn(z)),   WEFT_CALL(fft::fftfreq(n)),
    WEFT_CALL(fft::rfftfreq(n)), WEFT_CALL(fft::fftshift(x)), WEFT_CALL(fft::ifftshift(x)),
};

const Family family("Fourier transforms", calls);

}  // namespace
}  // namespace bench
