#include "small_ops.hpp"

namespace bench {
namespace {

const std::initializer_list<Call> calls{
    WEFT_CALL(Tensor<double>{1, 2, 3}),
    WEFT_CALL(empty<double>(x.shape())),
    WEFT_CALL(zeros<double>(x.shape())),
    WEFT_CALL(ones<double>(x.shape())),
    WEFT_CALL(full<double>(x.shape(), 2)),
    WEFT_CALL(empty_like(x)),
    WEFT_CALL(zeros_like(x)),
    WEFT_CALL(ones_like(x)),
    WEFT_CALL(full_like(x, 2)),
    WEFT_CALL(arange<double>(n)),
    WEFT_CALL(linspace<double>(0, 1, n)),
    WEFT_CALL(eye<double>(a.size(0))),
    WEFT_CALL(from_data(std::span(t.data(), t.data() + n))),
    WEFT_CALL(borrow(t.data(), t.shape())),
    WEFT_CALL(x.clone()),
    WEFT_CALL(x.contiguous()),
    WEFT_CALL(x.to_vector()),
    WEFT_CALL(x.view()),
    WEFT_CALL(t.mutable_view()),
    WEFT_CALL(v(1)),
    WEFT_CALL(one.item()),
    WEFT_CALL(one.set({0}, 1)),
    WEFT_CALL(t.fill(1)),
    WEFT_CALL(void(t += x)),
    WEFT_CALL(void(t *= 1)),
    WEFT_CALL(t.at(0) = 1),
    WEFT_CALL(t.at(0) = x[1]),
    WEFT_CALL(t.at(0) += x[1]),
    WEFT_CALL(slice_assign(x, {0}, 1)),
    WEFT_CALL(uniform<double>(random, x.shape())),
    WEFT_CALL(normal<double>(random, x.shape())),
    WEFT_CALL(integers<int>(random, x.shape(), 0, 10)),
    WEFT_CALL(bernoulli(random, x.shape(), 0.5)),
    WEFT_CALL(bernoulli(random, x)),
    WEFT_CALL(categorical(random, x)),
    WEFT_CALL(random_bits(random, x.shape())),
    WEFT_CALL(permutation(random, n)),
    WEFT_CALL(permutation(random, x)),
};

const Family family("Making, reading and writing", calls);

}  // namespace
}  // namespace bench
