#pragma once

// Each encoding as a score between two positions, for the same content and random "learned" tables.

#include <cmath>
#include <functional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include <fastrope/eigen.hpp>

#include "encodings.hpp"

namespace encodings {

struct Encoding {
  std::string name;
  std::function<double(Index m, Index n)> score;  ///< For n <= m < 2048.

  /// The largest change in a score when both positions move by 1000.
  double shift_error() const {
    double worst = 0;
    for (Index m = 0; m < 256; m += 15) {
      for (Index n = 0; n <= m; n += 7)
        worst = std::max(worst, std::fabs(score(m + 1000, n + 1000) - score(m, n)));
    }
    return worst;
  }
};

/// Every token has the same content, and the query equals the key.
inline std::vector<Encoding> all_encodings() {
  constexpr Index width = 64;
  constexpr double scale = 1.0 / 8;
  std::mt19937 generator(1);
  const auto random = [&](Index rows, Index columns) -> MatrixXd {
    return MatrixXd::NullaryExpr(rows, columns,
                                 [&] { return std::normal_distribution()(generator); });
  };
  const VectorXd x = random(width, 1).normalized() * 8;
  const MatrixXd mixing = random(width, width) * scale;  // Stands for the Q and K projections.
  const MatrixXd table = random(2048, width);
  const double plain = x.squaredNorm() * scale;
  const auto absolute = [=](const auto& encode) {
    return [=](Index m, Index n) {
      return (mixing * (x + encode(m))).dot(mixing * (x + encode(n))) * scale;
    };
  };
  const auto rope = [=, plan = *fastrope::make_plan({width, 10000, fastrope::Pairing::half})](
                        Index m, Index n) {
    MatrixXd both = x.replicate(1, 2);
    const Index positions[] = {m, n};
    const fastrope::Status status = fastrope::rotate(plan, fastrope::Positions::list(positions, 2),
                                                     fastrope::token_columns(both, width));
    if (!status.ok()) throw std::runtime_error(status.message());
    return both.col(0).dot(both.col(1)) * scale;
  };
  return {
      {"RoPE", rope},
      {"Sinusoidal", absolute([](Index position) { return sinusoidal(position, width); })},
      {"Learned", absolute([=](Index position) { return learned(table, position); })},
      {"Shaw",
       [=](Index m, Index n) { return plain + table.row(shaw_row(n - m, 16)).dot(x) * scale; }},
      {"ALiBi",
       [=](Index m, Index n) { return plain - alibi_slopes(8)[3] * static_cast<double>(m - n); }},
      {"T5",
       [=](Index m, Index n) { return plain + table(t5_bucket(n - m, Direction::causal), 0); }},
      {"CoPE", [=](Index m, Index n) {
         return plain +
                cope_terms(x, x.transpose().replicate(m + 1, 1), table.topRows(64))[n] * scale;
       }}};
}

}  // namespace encodings
