#pragma once

#include <string_view>

#include "weft/cpu/runtime/profile_name.hpp"
#include "weft/lazy/groups.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// The profile's name for the groups that run from `first` to `last`: the shape and the ops, such
/// as
/// "[300, 200] 3 ops: * + sum".
WEFT_COLD inline ProfileName describe(const Groups& plan, Index first, Index last) {
  int ops = 0;
  for (Index group = last; group <= first; ++group) ops += plan.groups[group].members;
  const Domain& domain = plan.groups[first].domain;
  ProfileName name;
  name.append_shape({domain.sizes.data(), domain.rank});
  name.append(" %d %s:", ops, ops == 1 ? "op" : "ops");
  for (Index group = first + 1; group-- > last;) {
    for (Index member = plan.groups[group].first_member; member != none;
         member = plan.members[member].next) {
      std::string_view op = plan.members[member].statement->op;
      if (constexpr std::string_view prefix = "operator"; op.starts_with(prefix))
        op.remove_prefix(prefix.size());
      name.append(" %s", op.data());
    }
  }
  return name;
}

}  // namespace weft::detail::lazy::inline WEFT_ISA
