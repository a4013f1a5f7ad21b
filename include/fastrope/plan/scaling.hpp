#pragma once

#include <variant>

#include "fastrope/plan/axes/axial.hpp"
#include "fastrope/plan/axes/mixed.hpp"
#include "fastrope/plan/scaling/abf.hpp"
#include "fastrope/plan/scaling/dynamic_ntk.hpp"
#include "fastrope/plan/scaling/explicit.hpp"
#include "fastrope/plan/scaling/linear.hpp"
#include "fastrope/plan/scaling/llama3.hpp"
#include "fastrope/plan/scaling/long_rope.hpp"
#include "fastrope/plan/scaling/ntk_aware.hpp"
#include "fastrope/plan/scaling/per_head.hpp"
#include "fastrope/plan/scaling/proportional.hpp"
#include "fastrope/plan/scaling/unscaled.hpp"
#include "fastrope/plan/scaling/yarn.hpp"

namespace fastrope {

/// Any built-in policy, for a choice made at run time. `make_plan` takes it like the others, and
/// so do `MRope` and `OnAxes`, which wrap a policy.
using Scaling = std::variant<Unscaled, Linear, NtkAware, DynamicNtk, Abf, Yarn, LongRope, Llama3,
                             Proportional, Explicit, PerHead, Axial, Mixed>;

}  // namespace fastrope
