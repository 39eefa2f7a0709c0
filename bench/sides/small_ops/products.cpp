#include <weft/linalg.hpp>

#include "small_ops.hpp"

namespace bench {
namespace {

const std::initializer_list<Call> calls{
    WEFT_CALL(matmul(a, a)),
    WEFT_CALL(matmul(a, b)),
    WEFT_CALL(dot(v, v)),
    WEFT_CALL(outer(b, b)),
    WEFT_CALL(norm(x)),
    WEFT_CALL(norm(x, -1)),
    WEFT_CALL(vector_norm(x, 1)),
    WEFT_CALL(vector_norm(x, 3)),
    WEFT_CALL(einsum("ij,jk->ik", a, a)),
    WEFT_CALL(einsum("ij,j->i", a, b)),
    WEFT_CALL(einsum("i,ij,j", b, a, b)),
    WEFT_CALL(tensordot(a, a, 1)),
    WEFT_CALL(vecdot(x, y)),
    WEFT_CALL(cross(points, points)),
    WEFT_CALL(kron(b, b)),
    WEFT_CALL(trace(a)),
    WEFT_CALL(cov(x)),
    WEFT_CALL(corrcoef(x)),
};

const Family family("Products and norms", calls);

}  // namespace
}  // namespace bench
