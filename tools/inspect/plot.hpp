#pragma once

// `plot`: four pictures of one layer type.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <fastrope/analysis.hpp>

#include "chart.hpp"
#include "input.hpp"

namespace inspect {

struct Curve {
  std::string name;
  fr::Plan plan;
};

/// The input's own plan, then what each policy would do to reach `length`, where it applies.
inline std::vector<Curve> curves_of(const fr::Plan& own, Index trained_length, Index length) {
  std::vector<Curve> curves{{"This plan", own}};
  const double factor = static_cast<double>(length) / static_cast<double>(trained_length);
  const std::pair<const char*, fr::Scaling> policies[] = {
      {"Unscaled", fr::Unscaled{}},
      {"Linear", fr::Linear{factor}},
      {"NTK-aware", fr::NtkAware{factor}},
      {"YaRN", fr::Yarn{factor, trained_length}},
      {"Llama 3", fr::Llama3{factor, trained_length}}};
  for (const auto& [name, policy] : policies) {
    if (const auto plan = fr::make_plan(own.spec(), policy)) curves.push_back({name, *plan});
  }
  return curves;
}

inline std::string plot_spectrum(const std::string& name, const std::vector<Curve>& curves,
                                 Index trained_length, Index length) {
  double longest = 10.0 * static_cast<double>(length);
  double shortest = 1;
  for (const Curve& curve : curves) {
    const Eigen::ArrayXd lengths = fr::analysis::wavelengths(curve.plan);
    longest = std::max(longest, lengths.isFinite().select(lengths, 0).maxCoeff());
    shortest = std::min(shortest, lengths.minCoeff());
  }
  const Index pairs = curves[0].plan.pairs();
  const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(pairs, 0, static_cast<double>(pairs - 1));
  Chart chart(
      name + ": wavelengths for " + digits(trained_length) + " to " + digits(length) + " positions",
      {"Pair", 0, std::max(x.maxCoeff(), 1.0)},
      {"Wavelength, in positions", shortest, longest * 1.5, true});
  // The own plan is drawn later and dashed, so that it shows on top of a policy that it equals.
  for (auto curve = curves.begin() + 1; curve != curves.end(); ++curve)
    chart.line(curve->name, x, fr::analysis::wavelengths(curve->plan));
  chart.line(curves[0].name, x, fr::analysis::wavelengths(curves[0].plan), true);
  chart.line("Trained length", x,
             Eigen::ArrayXd::Constant(pairs, static_cast<double>(trained_length)), true);
  return chart.finish();
}

inline std::string plot_decay(const std::string& name, const std::vector<Curve>& curves,
                              Index length) {
  constexpr Index points = 160;
  const auto last = static_cast<double>(length);
  const Eigen::ArrayXd edges =
      Eigen::ArrayXd::LinSpaced(points + 1, 0, std::log(last)).exp().round();
  Chart chart(name + ": decay with distance", {"Distance, in positions", 1, last, true},
              {"Bound on the score (mean over each step)", 0,
               static_cast<double>(curves[0].plan.pairs() + 1) / 2});
  const auto draw = [&](const Curve& curve, bool dashed) {
    const Eigen::ArrayXd values = value_of(fr::analysis::decay_curve(curve.plan, length));
    const auto mean = [&](Index i) {
      return values
          .segment(std::min(static_cast<Index>(edges[i]), length - 1),
                   std::max<Index>(static_cast<Index>(edges[i + 1] - edges[i]), 1))
          .mean();
    };
    chart.line(curve.name, edges.head(points), Eigen::ArrayXd::NullaryExpr(points, mean), dashed);
  };
  for (auto curve = curves.begin() + 1; curve != curves.end(); ++curve) draw(*curve, false);
  draw(curves[0], true);
  return chart.finish();
}

inline std::string plot_phases(const std::string& name, const fr::Plan& plan) {
  constexpr Index positions = 128;
  Chart chart(name + ": phases", {"Position", 0, positions},
              {"Pair", static_cast<double>(plan.pairs()), 0});
  chart.heat_map(fr::analysis::phases(plan, 0, positions).cos, {"cos of the angle", -1, 1});
  return chart.finish();
}

/// Causal attention among tokens of the same content, which leaves only position to tell them
/// apart.
inline std::string plot_attention(const std::string& name, const fr::Plan& plan) {
  constexpr Index tokens = 64;
  const Eigen::VectorXd head = Eigen::VectorXd::Ones(plan.spec().head_dim);
  const fr::analysis::Spectrum spectrum = value_of(fr::analysis::spectrum(plan, head, head));
  const Eigen::ArrayXd scores =
      Eigen::ArrayXd::NullaryExpr(tokens, [&](Index back) { return spectrum.score(-back); });
  const Eigen::ArrayXd odds = ((scores - scores[0]) / head.norm()).exp();
  Eigen::ArrayXXd weights =
      Eigen::ArrayXXd::Constant(tokens, tokens, std::numeric_limits<double>::quiet_NaN());
  for (Index query = 0; query < tokens; ++query)
    weights.row(query).head(query + 1) =
        odds.head(query + 1).reverse() / odds.head(query + 1).sum();
  Chart chart(name + ": attention among identical tokens", {"Key position", 0, tokens},
              {"Query position", tokens, 0});
  chart.heat_map(weights, {"Weight", 1e-3, 1, true});
  return chart.finish();
}

inline Report plot(const Input& input, const Options& options) {
  const fr::LayerRope settings = settings_of(input, main_type(input, options), options);
  if (settings.trained_length == 0)
    throw std::runtime_error("the trained length is not known: give --trained-length");
  // Without a longer context to aim for, show what the policies would do for four times as much.
  const Index length = settings.context_length > settings.trained_length
                           ? settings.context_length
                           : 4 * settings.trained_length;
  if (length > fr::analysis::max_length)
    throw std::runtime_error("plots cover at most 2^26 positions: give a shorter --length");
  const fr::Plan plan = value_of(settings.plan(settings.context_length));
  const std::vector<Curve> curves = curves_of(plan, settings.trained_length, length);
  const std::string name = fr::detail::excerpt(input.name, 28);
  if (length > 1 << 19)
    std::fprintf(stderr, "computing %s decay curves over %s distances\n",
                 digits(curves.size()).c_str(), digits(length).c_str());
  const std::pair<const char*, std::string> pictures[] = {
      {"spectrum.svg", plot_spectrum(name, curves, settings.trained_length, length)},
      {"decay.svg", plot_decay(name, curves, length)},
      {"phases.svg", plot_phases(name, plan)},
      {"attention.svg", plot_attention(name, plan)}};

  std::filesystem::create_directories(options.output);
  Report report{"", {{"files", Json::array()}}};
  for (const auto& [file, svg] : pictures) {
    const std::string path = (std::filesystem::path(options.output) / file).string();
    if (!(std::ofstream(path, std::ios::binary) << svg << std::flush))
      throw std::runtime_error("cannot write " + path);
    report.text += path + "\n";
    report.json["files"].push_back(path);
  }
  return report;
}

}  // namespace inspect
