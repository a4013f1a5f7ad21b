#pragma once

#include <fastrope/fastrope.hpp>

/// Makes every kind of rotation call on one head of 32 channels, to no effect but a turn by one
/// position. Each translation unit gets its own copy.
static inline fastrope::Status rotate_all(const fastrope::Plan& plan, float* head) {
  namespace fr = fastrope;
  const auto at_one = fr::Positions::starting_at(1);
  const auto view = fr::token_major(head, 1, 1, 32);
  fr::bf16 narrow[32];
  fr::q8_0 block{};
  float angles[32];
  const auto table = fr::prepared_table(plan, angles, 1);
  const int slot = 0;

  FASTROPE_TRY(fr::rotate(plan, at_one,
                          fr::operand(view)
                              .rms_norm(nullptr, 1e-6, fr::Norm::whole_row)
                              .into(fr::token_major(narrow, 1, 1, 32), &slot, 1)));
  FASTROPE_TRY(fr::shift(plan, fr::Positions::list(head, 1),
                         fr::operand(view).into(fr::token_major(&block, 1, 1, 1))));
  FASTROPE_TRY(fr::fill(table, plan, at_one));
  FASTROPE_TRY(fr::rotate_head(table, 0, head, head));
  FASTROPE_TRY(fr::rotate_backward(table, fr::Positions::in_order(), view));
  return fr::vllm::rotary_embedding(fr::tensor(&slot, {1}), fr::tensor(head, {1, 32}), {}, 32,
                                    fr::tensor(angles, {1, 32}), true);
}
