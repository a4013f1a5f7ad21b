#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>

#include "fastrope/testing/reference.hpp"
#include "fastrope/testing/subject.hpp"

namespace fastrope {

/// The largest error that was found in one property, relative to the size of the result.
struct WorstCase {
  double error = 0;
  Index position = 0;
  Index offset = 0;  ///< The second position, for the properties that have one.

  void consider(double its_error, Index its_position, Index its_offset = 0) {
    const double comparable = detail::is_finite(its_error) ? its_error : 1e300;
    if (comparable > error) *this = {comparable, its_position, its_offset};
  }
};

struct Verification {
  double tolerance = 0;
  WorstCase relative;    ///< A score at positions (p, 0), against (p + offset, offset).
  WorstCase norm;        ///< The length of a head, against that which the magnitude gives.
  WorstCase additivity;  ///< Rotating by p and then by offset, against by their sum and then by 0.
  WorstCase agreement;   ///< A result, against the plan's d x d matrix.

  bool ok() const {
    return relative.error <= tolerance && norm.error <= tolerance &&
           additivity.error <= tolerance && agreement.error <= tolerance;
  }

  /// A line for each property.
  std::string describe() const {
    return line("relative position", relative) + line("norm", norm) +
           line("additivity", additivity) + line("agreement with the plan", agreement);
  }

 private:
  std::string line(const char* name, const WorstCase& worst) const {
    return name + std::string(worst.error <= tolerance ? ": ok" : ": FAILED") + ", error " +
           detail::text(worst.error) + " at position " + detail::text(worst.position) +
           (worst.offset == 0 ? "" : " with offset " + detail::text(worst.offset)) + "\n";
  }
};

/// Checks `subject` on seeded random heads, at positions of every size up to its maximum. Only
/// `agreement` can tell a right rotation from the wrong one for a model.
inline Verification verify(const Subject& subject, const Plan& plan, int trials = 200) {
  std::mt19937_64 generator(1);
  // Sixty-fourths are exact in every element type. None is 0, so no head is.
  const auto random_head = [&] {
    Eigen::VectorXd head(plan.spec().head_dim);
    for (double& value : head) value = static_cast<double>(generator() % 64 * 2 + 1) / 64 - 1;
    return head;
  };
  const auto random_position = [&](Index limit) {
    const Index size = generator() % 2 == 0 ? limit : limit >> generator() % 20;
    return static_cast<Index>(generator() % (static_cast<std::uint64_t>(size) + 1));
  };
  const Reference reference(plan);
  const double gain = std::fmax(plan.magnitude(), 1);

  Verification report{subject.tolerance, {}, {}, {}, {}};
  for (int trial = 0; trial < trials; ++trial) {
    const Eigen::VectorXd q = random_head();
    const Eigen::VectorXd k = random_head();
    const Index position =
        trial == 0 ? subject.max_position : random_position(subject.max_position);
    const Index offset = random_position(subject.max_position - position);
    const Eigen::VectorXd actual = subject.rotate(q, position);
    const Eigen::VectorXd moved = subject.rotate(q, position + offset);
    const Eigen::VectorXd expected = reference.matrix(static_cast<long double>(position)) * q;

    const double score_change =
        moved.dot(subject.rotate(k, offset)) - actual.dot(subject.rotate(k, 0));
    report.relative.consider(std::fabs(score_change) / (gain * gain * q.norm() * k.norm()),
                             position, offset);
    report.norm.consider(std::fabs(actual.norm() / expected.norm() - 1), position);
    report.additivity.consider((subject.rotate(actual, offset) - subject.rotate(moved, 0)).norm() /
                                   (gain * gain * q.norm()),
                               position, offset);
    report.agreement.consider((actual - expected).norm() / expected.norm(), position);
  }
  return report;
}

}  // namespace fastrope
