#pragma once

// fastrope: rotary position embedding, exact at any position.
//
//     auto plan = fastrope::make_plan({128, 500000.0, fastrope::Pairing::half});
//     auto q = fastrope::token_major(q_data, tokens, 32, 128);
//     auto k = fastrope::token_major(k_data, tokens, 8, 128);
//     auto status = fastrope::rotate(*plan, fastrope::Positions::starting_at(n_past), q, k);

#include "fastrope/call.hpp"
#include "fastrope/compat/ggml.hpp"
#include "fastrope/compat/onnx.hpp"
#include "fastrope/compat/vllm.hpp"
#include "fastrope/core/elements.hpp"
#include "fastrope/core/heads.hpp"
#include "fastrope/core/positions.hpp"
#include "fastrope/core/version.hpp"
#include "fastrope/fill.hpp"
#include "fastrope/owned_table.hpp"
#include "fastrope/plan/axes/grid_positions.hpp"
#include "fastrope/plan/axes/mrope.hpp"
#include "fastrope/plan/plan.hpp"
#include "fastrope/plan/scaling.hpp"
#include "fastrope/rotate.hpp"
#include "fastrope/rotate_head.hpp"
#include "fastrope/scores.hpp"
