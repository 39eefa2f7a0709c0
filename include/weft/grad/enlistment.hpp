#pragma once

// Compiles the rule of each op that this file calls, and of no other, and puts it where the op
// looks for it. backend/differentiated.hpp has the op's side.

#include "weft/backend/differentiated.hpp"
#include "weft/grad/rules/attention.hpp"
#include "weft/grad/rules/conv.hpp"
#include "weft/grad/rules/factors.hpp"
#include "weft/grad/rules/index.hpp"
#include "weft/grad/rules/layers.hpp"
#include "weft/grad/rules/products.hpp"
#include "weft/grad/rules/reduce.hpp"
#include "weft/grad/rules/replay.hpp"
#include "weft/grad/rules/scan.hpp"
#include "weft/grad/rules/shape.hpp"
#include "weft/grad/rules/signal.hpp"
#include "weft/grad/rules/systems.hpp"
#include "weft/grad/rules/write.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Result, class... Args>
struct Enlistment<RuleSlot<Result, Args...>> {
  static Result run(const char* op, const Args&... args) { return autodiff::record(op, args...); }

  static inline const bool is_done = (RuleSlot<Result, Args...>::rule = &run) != nullptr;
};

}  // namespace weft::detail::inline WEFT_ISA
