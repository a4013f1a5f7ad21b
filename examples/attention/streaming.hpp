#pragma once

// Attention over an endless text, with a cache of fixed size: the first tokens stay as sinks, a
// window slides over the others, and positions are counted within the cache.

#include <variant>
#include <vector>

#include "attention.hpp"

namespace example {

/// Unrotated keys are written once. Shifted ones are rounded again whenever the window slides.
enum class KeyCache { unrotated_bf16, shifted_bf16, shifted_double };

struct Stream {
  Index window = 0;  ///< The latest tokens, the current one included.
  Index sinks = 4;
  KeyCache keys = KeyCache::unrotated_bf16;

  Index capacity() const { return sinks + window; }
};

class StreamingAttention {
 public:
  StreamingAttention(const fr::Plan& plan, Index kv_heads, const Stream& stream)
      : plan_(plan), stream_(stream) {
    if (stream.window < 1 || stream.sinks < 0)
      throw std::runtime_error("a stream needs a positive window, and no negative number of sinks");
    values_.resize(stream.capacity(), kv_heads * head_dim());
    if (stream.keys == KeyCache::shifted_double) keys_.emplace<Rows<double>>();
    std::visit([&](auto& keys) { keys.resize(values_.rows(), values_.cols()); }, keys_);
  }

  /// Caches each new token in turn, and attends from its queries.
  Matrix operator()(Matrix q, const Matrix& k, const Matrix& v) {
    if (q.cols() % values_.cols() != 0)
      throw std::runtime_error("the KV heads must divide the query heads");
    Matrix output(q.rows(), q.cols());
    for (Index t = 0; t < q.rows(); ++t) {
      const Index row = make_room();
      const auto position = fr::Positions::starting_at(cached() - 1);
      require(fr::rotate(plan_, position, heads(q.row(t))));
      store_key(k.row(t), row, position);
      values_.row(row) = v.row(t);
      output.row(t) = attend(q.row(t).reshaped<Eigen::RowMajor>(Eigen::AutoSize, head_dim()));
    }
    return output;
  }

 private:
  template <class T>
  using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  Index head_dim() const { return plan_.spec().head_dim; }
  Index cached() const { return static_cast<Index>(positions_.size()); }
  bool is_unrotated() const { return stream_.keys == KeyCache::unrotated_bf16; }
  Rows<Eigen::bfloat16>& bf16_keys() { return std::get<Rows<Eigen::bfloat16>>(keys_); }

  template <class Tokens>
  auto heads(Tokens&& tokens) const -> decltype(fr::token_rows(tokens, 1)) {
    return fr::token_rows(tokens, head_dim());
  }

  /// The row for a new token. In a full cache it is that of the window's oldest token, and the rest
  /// of the window moves back by one position.
  Index make_room() {
    if (cached() < stream_.capacity()) {
      positions_.push_back(cached());
      return cached() - 1;
    }
    Index oldest = 0;
    for (Index row = stream_.sinks; row < cached(); ++row) {
      Index& position = positions_[static_cast<std::size_t>(row)];
      if (--position >= stream_.sinks) continue;
      position = cached() - 1;
      oldest = row;
    }
    const auto shift = [&](auto& keys) {
      require(fr::shift(plan_, fr::Positions::all(-1), heads(keys.bottomRows(stream_.window))));
    };
    if (!is_unrotated()) std::visit(shift, keys_);
    return oldest;
  }

  void store_key(const Matrix& key, Index row, const fr::Positions& position) {
    const auto rotate = [&](auto& keys) {
      require(fr::rotate(plan_, position, fr::operand(heads(key)).into(heads(keys.row(row)))));
    };
    if (is_unrotated()) {
      bf16_keys().row(row) = key.cast<Eigen::bfloat16>();
    } else {
      std::visit(rotate, keys_);
    }
  }

  /// @param q  One token's rotated queries, a head in each row.
  Matrix attend(const Matrix& q) {
    const Index kv_heads = values_.cols() / head_dim();
    const Index group = q.rows() / kv_heads;
    Matrix weights(q.rows(), cached());
    if (is_unrotated()) {
      require(fr::scores(plan_, fr::Positions::list(positions_.data(), cached()),
                         fr::token_major(q.data(), 1, q.rows(), head_dim()),
                         heads(bf16_keys().topRows(cached())),
                         fr::token_major(weights.data(), 1, q.rows(), cached())));
    } else {
      for (Index head = 0; head < kv_heads; ++head) {
        const auto as_floats = [&](const auto& keys) -> Matrix {
          return keys.block(0, head * head_dim(), cached(), head_dim()).template cast<float>();
        };
        weights.middleRows(head * group, group) =
            q.middleRows(head * group, group).lazyProduct(std::visit(as_floats, keys_).transpose());
      }
    }
    weights /= std::sqrt(static_cast<float>(head_dim()));
    softmax_rows(weights);
    Matrix output(1, q.size());
    for (Index head = 0; head < q.rows(); ++head) {
      output.middleCols(head * head_dim(), head_dim()) =
          weights.row(head) * values_.block(0, head / group * head_dim(), cached(), head_dim());
    }
    return output;
  }

  fr::Plan plan_;
  Stream stream_;
  std::vector<Index> positions_;  // Of each row. The rows after the sinks are a ring.
  std::variant<Rows<Eigen::bfloat16>, Rows<double>> keys_;
  Matrix values_;
};

}  // namespace example
