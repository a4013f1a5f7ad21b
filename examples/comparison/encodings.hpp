#pragma once

// The position encodings that RoPE is compared with. A query is at m, a key at n, and t = n - m.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <stdexcept>

namespace encodings {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Added to the embedding.
inline VectorXd sinusoidal(Index position, Index width, double base = 10000) {
  return VectorXd::NullaryExpr(width, [&](Index channel) {
    const double angle =
        static_cast<double>(position) *
        std::pow(base, -static_cast<double>(channel - channel % 2) / static_cast<double>(width));
    return channel % 2 == 0 ? std::sin(angle) : std::cos(angle);
  });
}

/// Added to the embedding. `table` has a row for each position.
inline VectorXd learned(const MatrixXd& table, Index position) {
  if (position < 0 || position >= table.rows())
    throw std::out_of_range("the learned table has no such position");
  return table.row(position);
}

/// The row, of 2 * clip + 1, that Shaw's encoding adds to the key.
inline Index shaw_row(Index t, Index clip) { return std::clamp(t, -clip, clip) + clip; }

/// ALiBi adds -slope * |t| to the scaled score.
inline VectorXd alibi_slopes(Index heads) {
  Index whole = 1;
  while (2 * whole <= heads) whole *= 2;
  return VectorXd::NullaryExpr(heads, [&](Index head) {
    const Index half_steps = head < whole ? 2 * (head + 1) : 2 * (head - whole) + 1;
    return std::exp2(-4 * static_cast<double>(half_steps) / static_cast<double>(whole));
  });
}

enum class Direction { causal, bidirectional };

/// T5 adds a learned scalar for each bucket: exact for near tokens, logarithmic beyond.
inline Index t5_bucket(Index t, Direction direction, Index buckets = 32, Index max_distance = 128) {
  const bool causal = direction == Direction::causal;
  if (!causal) buckets /= 2;
  const Index side = !causal && t > 0 ? buckets : 0;
  const Index distance = causal ? std::max<Index>(-t, 0) : std::abs(t);
  const Index exact = buckets / 2;
  if (distance < exact) return side + distance;
  const auto octaves = [&](Index value) {
    return std::log2(static_cast<double>(value) / static_cast<double>(exact));
  };
  const double step =
      static_cast<double>(buckets - exact) * octaves(distance) / octaves(max_distance);
  return side +
         std::min(buckets - 1, exact + static_cast<Index>(step + 1e-9));  // Keeps boundaries exact.
}

/// CoPE counts the keys up to the query that pass a gate, and adds q . table[count] to each score.
/// `keys` has a row for each visible key, the query's own last.
inline VectorXd cope_terms(const VectorXd& q, const MatrixXd& keys, const MatrixXd& table) {
  const VectorXd at_rows = table * q;
  const Index last = table.rows() - 1;
  VectorXd terms(keys.rows());
  double position = 0;
  for (Index n = keys.rows() - 1; n >= 0; --n) {
    const double gate =
        1 / (1 + std::exp(-keys.row(n).dot(q) / std::sqrt(static_cast<double>(q.size()))));
    position = std::min(position + gate, static_cast<double>(last));
    const auto below = static_cast<Index>(position);
    terms[n] = at_rows[below] + (position - static_cast<double>(below)) *
                                    (at_rows[std::min(below + 1, last)] - at_rows[below]);
  }
  return terms;
}

}  // namespace encodings
