#pragma once

// How noise-like one pair's length is along the tokens, from 0 for a pure tone to 1. The signal is
// a row of `pair_lengths`.

#include <Eigen/Core>
#include <cmath>
#include <complex>
#include <unsupported/Eigen/FFT>

#include "fastrope/analysis/usage.hpp"

namespace fastrope {
namespace detail {

/// Squared DFT sizes by Bluestein's convolution, since Eigen's FFT is quadratic at prime lengths.
class PowerSpectrum {
 public:
  explicit PowerSpectrum(Index length) : chirp_(length) {
    Index padded = 1;
    while (padded < 2 * length) padded *= 2;
    Eigen::VectorXcd filter = Eigen::VectorXcd::Zero(padded);
    for (Index i = 0; i < length; ++i) {
      chirp_[i] = std::polar(1.0, -two_pi / 2 * static_cast<double>(i * i % (2 * length)) /
                                      static_cast<double>(length));
      filter[i] = filter[(padded - i) % padded] = std::conj(chirp_[i]);
    }
    fft_.fwd(filter_spectrum_, filter);
  }

  Eigen::ArrayXd operator()(const Eigen::ArrayXd& signal) {
    Eigen::VectorXcd samples = Eigen::VectorXcd::Zero(filter_spectrum_.size());
    samples.head(signal.size()) = signal * chirp_;
    Eigen::VectorXcd spectrum;
    fft_.fwd(spectrum, samples);
    spectrum.array() *= filter_spectrum_.array();
    fft_.inv(samples, spectrum);
    return samples.head(signal.size()).array().abs2();
  }

 private:
  Eigen::FFT<double> fft_;
  Eigen::ArrayXcd chirp_;
  Eigen::VectorXcd filter_spectrum_;
};

inline Result<double> entropy_of_bins(const Eigen::ArrayXd& power, Index first, Index count) {
  if (!power.allFinite()) return bad_analysis("the signal has NaN or infinity");
  if (power.segment(first, count).sum() <= 1e-24 * power.sum()) return 0.0;
  return analysis::entropy(power.segment(first, count)) / std::log(static_cast<double>(count));
}

}  // namespace detail

namespace analysis {

/// Over the whole signal, leaving out its mean and the highest bin.
inline Result<double> sequence_entropy(const Eigen::ArrayXd& signal) {
  if (signal.size() < 6) return detail::bad_analysis("a sequence entropy needs at least 6 tokens");
  return detail::entropy_of_bins(detail::PowerSpectrum(signal.size())(signal), 1,
                                 signal.size() / 2 - 1);
}

/// Over the mean power of complete frames, each under a periodic Hann window.
inline Result<double> spectrum_entropy(const Eigen::ArrayXd& signal, Index frame = 1024,
                                       Index hop = 512) {
  if (frame < 2 || frame > signal.size() || hop < 1) {
    return detail::bad_analysis(
        "the frame must be from 2 to the signal's length, and the hop positive");
  }
  const auto size = static_cast<double>(frame);
  const Eigen::ArrayXd window =
      (1 - (Eigen::ArrayXd::LinSpaced(frame, 0, size - 1) * detail::two_pi / size).cos()) / 2;
  detail::PowerSpectrum power_of(frame);
  Eigen::ArrayXd power = Eigen::ArrayXd::Zero(frame);
  for (Index i = 0; i <= (signal.size() - frame) / hop; ++i)
    power += power_of(signal.segment(i * hop, frame) * window);
  return detail::entropy_of_bins(power, 0, frame / 2 + 1);
}

}  // namespace analysis
}  // namespace fastrope
