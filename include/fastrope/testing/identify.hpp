#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <vector>

#include "fastrope/testing/measure.hpp"
#include "fastrope/testing/subject.hpp"

namespace fastrope {

enum class Form {
  rotation,        ///< Pairs of channels turn, in one of the two pairings.
  identity,        ///< No channel is mixed with another.
  mixed_pairings,  ///< Partners follow one pairing, but the two have different angles.
  other,
};

/// What a subject does, found by rotating unit vectors. Only `form` is set unless it is `rotation`.
struct Identity {
  Form form = Form::other;
  /// Its `base` is that which the first two frequencies imply. Pairs that stand still at the end
  /// of an interleaved range cannot be told from unrotated channels, and are left out.
  Spec spec{};
  bool reversed = false;              ///< Most pairs turn backwards.
  std::vector<double> frequencies{};  ///< Radians per position, from -pi to pi.
  double magnitude = 1;
  Index position_offset = 0;  ///< What it adds to every position.
  double angle_noise = 0;     ///< How far angles stray from position x frequency, relative to them.
  bool keeps_other_channels = true;
};

namespace detail {

using checking::wrap;

inline Eigen::MatrixXd probe_matrix(const Subject& subject, Index head_dim, Index position) {
  Eigen::MatrixXd matrix(head_dim, head_dim);
  for (Index i = 0; i < head_dim; ++i)
    matrix.col(i) = subject.rotate(Eigen::VectorXd::Unit(head_dim, i), position);
  return matrix;
}

/// The range and pairing that explain which channels mix; `mixing` is 0 on its diagonal.
inline Form find_geometry(Eigen::MatrixXd mixing, Spec& spec) {
  const Eigen::VectorXd moves = mixing.colwise().maxCoeff();
  const auto is_moving = [](double amount) { return amount > 0; };
  const Index first = std::find_if(moves.begin(), moves.end(), is_moving) - moves.begin();
  if (first == moves.size()) return Form::identity;
  Index last = moves.size() - 1;
  while (!is_moving(moves[last])) --last;
  Index partner = 0;
  mixing.col(first).maxCoeff(&partner);

  const bool neighbours = partner == first + 1;
  spec.pairing = neighbours ? Pairing::interleaved : Pairing::half;
  spec.rotary_offset = first;
  spec.rotary_dim = neighbours ? last + 1 - first : 2 * (partner - first);
  if (!resolve_geometry(spec).ok()) return Form::other;
  for (Index pair = 0; pair < spec.rotary_dim / 2; ++pair) {
    const auto [u, v] = channels_of(spec, pair);
    mixing(u, v) = mixing(v, u) = 0;
  }
  return mixing.isZero(0) ? Form::rotation : Form::other;
}

inline Form find_form(const std::vector<Eigen::MatrixXd>& matrices, const Spec& spec,
                      double tolerance) {
  bool rotates = true;
  bool partners_differ = false;
  for (const Eigen::MatrixXd& m : matrices) {
    for (Index pair = 0; pair < spec.rotary_dim / 2; ++pair) {
      const auto [u, v] = channels_of(spec, pair);
      const double slack = tolerance * std::hypot(m(u, u), m(v, u));
      rotates = rotates && std::fabs(m(u, v) + m(v, u)) <= slack;
      partners_differ =
          partners_differ || std::fabs(std::fabs(m(u, u)) - std::fabs(m(v, v))) > slack;
      rotates = rotates && std::fabs(m(u, u) - m(v, v)) <= slack;
    }
  }
  if (rotates) return Form::rotation;
  return partners_differ ? Form::mixed_pairings : Form::other;
}

/// Every pair's angle, from one call.
inline Eigen::ArrayXd probe_angles(const Subject& subject, const Spec& spec, Index position) {
  Eigen::VectorXd head = Eigen::VectorXd::Zero(spec.head_dim);
  Eigen::ArrayXd angles(spec.rotary_dim / 2);
  for (Index pair = 0; pair < angles.size(); ++pair) head[channels_of(spec, pair).u] = 1;
  head = subject.rotate(head, position);
  for (Index pair = 0; pair < angles.size(); ++pair) {
    const auto [u, v] = channels_of(spec, pair);
    angles[pair] = std::atan2(head[v], head[u]);
  }
  return angles;
}

/// Doubling the position each time refines a frequency without losing count of its turns. Powers
/// of two also pass through narrow floats unharmed, so other positions show those apart.
inline void find_frequencies(const Subject& subject, Identity& identity) {
  const Eigen::ArrayXd at_zero = probe_angles(subject, identity.spec, 0);
  Eigen::ArrayXd frequencies = Eigen::ArrayXd::Zero(at_zero.size());
  const auto excess = [&](Index position) -> Eigen::ArrayXd {
    return (probe_angles(subject, identity.spec, position) - at_zero -
            frequencies * static_cast<double>(position))
        .unaryExpr(&wrap);
  };
  for (int bit = 0; subject.max_position >> bit != 0; ++bit)
    frequencies += excess(Index{1} << bit) / std::ldexp(1, bit);
  for (Index position = subject.max_position; position > 2; position = position / 8 * 5) {
    const double rounding = 2 * subject.tolerance + 4e-15 * static_cast<double>(position);
    const Eigen::ArrayXd unexplained = (excess(position).abs() - rounding).cwiseMax(0);
    identity.angle_noise = std::fmax(
        identity.angle_noise,
        (unexplained / (frequencies.abs() * static_cast<double>(position) + subject.tolerance))
            .maxCoeff());
  }

  identity.frequencies.assign(frequencies.begin(), frequencies.end());
  identity.reversed = (frequencies < 0).count() > (frequencies > 0).count();
  if (frequencies.size() > 1)
    identity.spec.base = std::pow(std::fabs(frequencies[0] / frequencies[1]),
                                  static_cast<double>(frequencies.size()));
  const auto misfit = [&](Index offset) {
    return (at_zero - frequencies * static_cast<double>(offset)).unaryExpr(&wrap).abs().maxCoeff();
  };
  for (Index offset = -8; offset <= 8; ++offset) {
    if (misfit(offset) + subject.tolerance < misfit(identity.position_offset))
      identity.position_offset = offset;
  }
}

}  // namespace detail

/// Finds out which RoPE a subject is, knowing only the size of its heads, from 2 to 4,096.
inline Identity identify(const Subject& subject, Index head_dim) {
  Identity identity;
  if (head_dim < 2 || head_dim > 4096) return identity;
  std::vector<Eigen::MatrixXd> matrices;
  Eigen::MatrixXd mixing = Eigen::MatrixXd::Zero(head_dim, head_dim);
  for (const Index position : {Index{1}, subject.max_position / 3, subject.max_position}) {
    const Eigen::MatrixXd& matrix =
        matrices.emplace_back(detail::probe_matrix(subject, head_dim, position));
    if (!matrix.allFinite()) return identity;
    mixing += matrix.cwiseAbs();
  }
  mixing.diagonal().setZero();
  identity.spec.head_dim = head_dim;
  identity.form = detail::find_geometry(mixing, identity.spec);
  if (identity.form == Form::rotation)
    identity.form = detail::find_form(matrices, identity.spec, subject.tolerance);
  if (identity.form != Form::rotation) return identity;

  const Index first = identity.spec.rotary_offset;
  identity.magnitude = matrices[0].col(first).norm();
  Eigen::ArrayXd others = matrices[0].diagonal();
  others.segment(first, identity.spec.rotary_dim) = 1;
  identity.keeps_other_channels = ((others - 1).abs() <= subject.tolerance).all();
  detail::find_frequencies(subject, identity);
  return identity;
}

}  // namespace fastrope
