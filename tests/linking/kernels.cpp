// Compiled once for each instruction set, as the function that WEFT_ENTRY names. It calls each kind
// of member and function that reaches a kernel.

#include "linking/kernels.hpp"

#include <weft/io/npy.hpp>

Report WEFT_ENTRY(const weft::Tensor<float>& x, const std::string& file) {
  weft::Tensor<float> t = x.transpose();
  t.set({0, 0}, t.reshape({-1}).to_vector().back());
  t.mutable_view().assign(t.flip(0).contiguous().flatten().reshape(t.shape()).clone());
  t.mutable_view().narrow(0, 0, 1).fill(0);
  t += cumsum(sort(t, 0), 1) + sum(t, 0);
  t += cast<float>(sum(argwhere(compare_along(t, 0, sum(t, 0), weft::Compare::less))));
  t = select_add(t, 0, argmax(t, 0), select(t, 0, argmax(t, 0)));
  weft::save_npy(file, t.to(weft::Cpu{}).flip(0));
  return {weft::instruction_set(), weft::load_npy<float>(file), exp(x)};
}
