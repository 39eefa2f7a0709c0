#include <weft/linalg/solvers.hpp>

#include "small_ops.hpp"

namespace bench {
namespace {

using namespace weft::linalg;

const std::initializer_list<Call> calls{
    WEFT_CALL(solve(a, b)),    WEFT_CALL(solve_triangular(a, b, {.lower = true})),
    WEFT_CALL(inv(a)),         WEFT_CALL(det(a)),
    WEFT_CALL(slogdet(a)),     WEFT_CALL(matrix_power(a, 3)),
    WEFT_CALL(cholesky(a)),    WEFT_CALL(qr(a)),
    WEFT_CALL(svd(a)),         WEFT_CALL(svdvals(a)),
    WEFT_CALL(eigh(a)),        WEFT_CALL(eigvalsh(a)),
    WEFT_CALL(lstsq(a, b)),    WEFT_CALL(pinv(a)),
    WEFT_CALL(matrix_rank(a)), WEFT_CALL(matrix_norm(a)),
    WEFT_CALL(cond(a)),
};

const Family family("Solvers", calls);

}  // namespace
}  // namespace bench
