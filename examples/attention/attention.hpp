#pragma once

// Causal multi-head attention with RoPE, grouped queries, a sliding window and a KV cache.

#include <Eigen/Core>
#include <chrono>
#include <cmath>
#include <limits>
#include <set>
#include <stdexcept>
#include <utility>

#include <fastrope/eigen.hpp>

#include "../checked.hpp"

namespace example {

namespace fr = fastrope;
using fr::Index;

/// A token in each row.
using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Which keys a query sees, by their indices in the cache.
struct Mask {
  Index window = std::numeric_limits<Index>::max();
  std::set<Index> global_tokens{};  ///< These see, and are seen, beyond the window.

  bool allows(Index query, Index key) const {
    return key <= query &&
           (query - key < window || global_tokens.count(query) + global_tokens.count(key) > 0);
  }
};

inline void softmax_rows(Matrix& scores) {
  for (auto row : scores.rowwise()) {
    // The cut-off keeps masked keys at exactly 0, and subnormals out of the product with V.
    row.array() -= row.maxCoeff();
    row = (row.array() > -80).select(row.array().max(-80).exp().eval(), 0);
    row /= row.sum();
  }
}

class Attention {
 public:
  Attention(Index head_dim, Index kv_heads, Index capacity, Mask mask = {})
      : head_dim_(head_dim),
        mask_(std::move(mask)),
        keys_(capacity, kv_heads * head_dim),
        values_(capacity, kv_heads * head_dim) {}

  /// Caches the new tokens' keys and values, and attends from their queries.
  /// @param angles  A plan or a table.
  template <class Angles>
  Matrix operator()(Matrix q, const Matrix& k, const Matrix& v, const Angles& angles,
                    const fr::Positions& positions) {
    const Index tokens = q.rows();
    if (cached_ + tokens > keys_.rows()) throw std::runtime_error("the KV cache is full");
    if (q.cols() % keys_.cols() != 0)
      throw std::runtime_error("the KV heads must divide the query heads");

    // One pass rotates and scales Q, rotates K into its cache, and copies V into its own.
    const auto start = std::chrono::steady_clock::now();
    require(fr::rotate(
        angles, positions, fr::operand(heads(q)).scale(1 / std::sqrt(head_dim_)),
        fr::operand(heads(k)).into(heads(keys_.middleRows(cached_, tokens))),
        fr::operand(heads(v)).unrotated().into(heads(values_.middleRows(cached_, tokens)))));
    rope_time_ += std::chrono::steady_clock::now() - start;
    cached_ += tokens;

    const Matrix bias = mask_as_bias(tokens);
    const Index group = q.cols() / keys_.cols();
    Matrix output(tokens, q.cols());
    for (Index head = 0; head < q.cols() / head_dim_; ++head) {
      const Index kv_column = head / group * head_dim_;
      Matrix weights = q.middleCols(head * head_dim_, head_dim_) *
                           keys_.block(0, kv_column, cached_, head_dim_).transpose() +
                       bias;
      softmax_rows(weights);
      output.middleCols(head * head_dim_, head_dim_) =
          weights * values_.block(0, kv_column, cached_, head_dim_);
    }
    return output;
  }

  /// Drops `count` tokens from `first` on, and moves the later ones back to close the gap.
  void evict(Index first, Index count, const fr::Plan& plan) {
    const Index later = cached_ - first - count;
    if (first < 0 || count < 0 || later < 0)
      throw std::runtime_error("those tokens are not in the cache");
    keys_.middleRows(first, later) = keys_.middleRows(first + count, later).eval();
    values_.middleRows(first, later) = values_.middleRows(first + count, later).eval();
    require(fr::shift(plan, fr::Positions::all(-count), heads(keys_.middleRows(first, later))));
    cached_ -= count;
  }

  std::chrono::duration<double> rope_time() const { return rope_time_; }

 private:
  template <class Rows>
  auto heads(Rows&& rows) const -> decltype(fr::token_rows(rows, 1)) {
    return fr::token_rows(rows, head_dim_);
  }

  Matrix mask_as_bias(Index tokens) const {
    return Matrix::NullaryExpr(tokens, cached_, [&](Index row, Index key) {
      return mask_.allows(cached_ - tokens + row, key) ? 0
                                                       : -std::numeric_limits<float>::infinity();
    });
  }

  Index head_dim_;
  Mask mask_;
  Matrix keys_;
  Matrix values_;
  Index cached_ = 0;
  std::chrono::duration<double> rope_time_{};
};

}  // namespace example
