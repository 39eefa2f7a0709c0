#include "small_ops.hpp"

namespace bench {
namespace {

constexpr auto share = [](auto x) { return x / sum(x); };
constexpr auto ignore = [](auto /*index*/, auto /*tad*/) {};

const std::initializer_list<Call> calls{
    WEFT_CALL(fuse_tads({-1}, share, x)),
    WEFT_CALL(fuse_tads_into(t.mutable_view(), {-1}, share, x)),
    WEFT_CALL(compare_along(a, {1}, b, Compare::less)),
    WEFT_CALL(compare_along_into(flags.mutable_view(), a, {1}, b, Compare::less)),
    WEFT_CALL(fuse_along(a, {1}, b, multiply_add)),
    WEFT_CALL(map_along(a, {1}, b, multiply_add)),
    WEFT_CALL(tads(x, {-1})[0]),
    WEFT_CALL(for_each_tad(x, {-1}, ignore)),
};

const Family family("TADs", calls);

}  // namespace
}  // namespace bench
