#pragma once

// `plot`: five pictures of each layer type.

#include <Eigen/Core>
#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <fastrope/analysis.hpp>

#include "../../examples/output.hpp"
#include "chart.hpp"
#include "input.hpp"

namespace inspect {

struct Curve {
  std::string name;
  fr::Plan plan;
};

/// How many pairs there are up to the last that turns.
inline Index turning_pairs(const fr::Plan& plan) {
  Index pairs = plan.pairs();
  while (pairs > 0 && std::abs(plan.frequency(pairs - 1)) < least_frequency) --pairs;
  return pairs;
}

inline fr::Plan first_pairs(const fr::Plan& plan, Index pairs) {
  const Eigen::ArrayXd values = fr::analysis::frequencies(plan).head(pairs).abs();
  return value_of(fr::make_plan({2 * pairs, plan.spec().base, fr::Pairing::half},
                                fr::Explicit{std::vector<double>(values.begin(), values.end())}));
}

/// The input's own plan, the unscaled one, then what each policy would do to reach `length`, where
/// it applies. Pairs that stand still do so under any policy, and are left out.
inline std::vector<Curve> curves_of(const fr::Plan& own, Index trained_length, Index length) {
  const Index pairs = turning_pairs(own);
  if (pairs == 0) throw std::runtime_error("no pair turns, so there is nothing to plot");
  std::vector<Curve> curves{{"This plan", first_pairs(own, pairs)}};
  const double factor = static_cast<double>(length) / static_cast<double>(trained_length);
  const std::pair<const char*, fr::Scaling> policies[] = {
      {"Unscaled", fr::Unscaled{}},
      {"Linear", fr::Linear{factor}},
      {"NTK-aware", fr::NtkAware{factor}},
      {"YaRN", fr::Yarn{factor, trained_length}},
      {"Llama 3", fr::Llama3{factor, trained_length}}};
  for (const auto& [name, policy] : policies) {
    if (const auto plan = fr::make_plan(own.spec(), policy))
      curves.push_back({name, first_pairs(*plan, pairs)});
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
  Chart chart("Wavelengths for " + digits(trained_length) + " to " + digits(length) + " positions",
              name, {"Pair", 0, std::max(x.maxCoeff(), 1.0)},
              {"Wavelength, in positions", shortest, longest * 1.5, true});
  // The own plan is drawn later and dashed, so that it shows on top of a policy that it equals.
  for (auto curve = curves.begin() + 1; curve != curves.end(); ++curve)
    chart.line(curve->name, x, fr::analysis::wavelengths(curve->plan));
  chart.line(curves[0].name, x, fr::analysis::wavelengths(curves[0].plan), true);
  chart.line("Trained length", x,
             Eigen::ArrayXd::Constant(pairs, static_cast<double>(trained_length)), true);
  return chart.finish();
}

inline std::string plot_slowing(const std::string& name, const std::vector<Curve>& curves,
                                Index trained_length, Index length) {
  const Eigen::ArrayXd unscaled = fr::analysis::frequencies(curves.at(1).plan);
  const auto slowing = [&](const Curve& curve) -> Eigen::ArrayXd {
    return unscaled / fr::analysis::frequencies(curve.plan);
  };
  double least = 1;
  double most = 2;
  for (const Curve& curve : curves) {
    const Eigen::ArrayXd values = slowing(curve);
    least = std::min(least, values.minCoeff());
    most = std::max(most, values.isFinite().select(values, 0).maxCoeff());
  }
  const Index pairs = unscaled.size();
  const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(pairs, 0, static_cast<double>(pairs - 1));
  Chart chart("How much each pair is slowed, for " + digits(trained_length) + " to " +
                  digits(length) + " positions",
              name, {"Pair, from the fastest", 0, std::max(x.maxCoeff(), 1.0)},
              {"Times slower than unscaled", least / 1.1, most * 1.1, true});
  for (auto curve = curves.begin() + 1; curve != curves.end(); ++curve)
    chart.line(curve->name, x, slowing(*curve));
  chart.line(curves[0].name, x, slowing(curves[0]), true);
  return chart.finish();
}

inline std::string plot_decay(const std::string& name, const std::vector<Curve>& curves,
                              Index length) {
  constexpr Index points = 160;
  const auto last = static_cast<double>(length);
  const Eigen::ArrayXd edges =
      Eigen::ArrayXd::LinSpaced(points + 1, 0, std::log(last)).exp().round();
  Chart chart("Decay with distance", name, {"Distance, in positions", 1, last, true},
              {"Bound on the score (mean over each step)", 0,
               static_cast<double>(curves[0].plan.pairs() + 1) / 2});
  if (length > 1 << 19) {
    std::fprintf(stderr, "computing %s decay curves over %s distances\n",
                 digits(curves.size()).c_str(), digits(length).c_str());
  }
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
  Chart chart("Phases", name, {"Position", 0, positions},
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
  Chart chart("Attention among identical tokens", name, {"Key position", 0, tokens},
              {"Query position", tokens, 0});
  chart.heat_map(weights, {"Weight", 1e-3, 1, true});
  return chart.finish();
}

/// All that the pictures of one layer type show.
struct Subject {
  std::string name;
  std::string prefix;  ///< Of its files.
  fr::Plan plan;
  std::vector<Curve> curves;
  Index trained_length;
  Index length;
};

inline Subject subject_of(const Input& input, const std::string& type, const Options& options) {
  const fr::LayerRope settings = settings_of(input, type, options);
  if (settings.trained_length == 0) throw std::runtime_error(unknown_trained_length);
  // Without a longer context to aim for, show what the policies would do for four times as much.
  const Index length = settings.context_length > settings.trained_length
                           ? settings.context_length
                           : 4 * std::min(settings.trained_length, fr::analysis::max_length);
  if (length > fr::analysis::max_length)
    throw std::runtime_error("plots cover at most 2^26 positions: give a shorter --length");
  const fr::Plan plan = value_of(settings.plan(settings.context_length));
  std::string name = fr::detail::excerpt(input.name, 28) + ": " + fr::detail::excerpt(type, 28) +
                     ", heads of " + digits(plan.spec().head_dim);
  if (const Index turning = turning_pairs(plan); turning < plan.pairs())
    name += "; only " + digits(turning) + " of " + digits(plan.pairs()) + " pairs turn";
  std::string prefix = type == main_type(input, options) ? "" : type + "_";
  std::replace_if(
      prefix.begin(), prefix.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return {name,
          prefix,
          plan,
          curves_of(plan, settings.trained_length, length),
          settings.trained_length,
          length};
}

inline Report plot(const Input& input, const Options& options) {
  const std::string main = main_type(input, options);
  std::vector<Subject> subjects{subject_of(input, main, options)};
  for (const std::string& type : chosen_types(input, options)) {
    if (type == main) continue;
    Subject other = subject_of(input, type, options);
    if (other.plan != subjects[0].plan) subjects.push_back(std::move(other));
  }
  using Draw = std::string (*)(const Subject&);
  const std::pair<const char*, Draw> pictures[] = {
      {"slowing.svg",
       [](const Subject& s) { return plot_slowing(s.name, s.curves, s.trained_length, s.length); }},
      {"spectrum.svg",
       [](const Subject& s) {
         return plot_spectrum(s.name, s.curves, s.trained_length, s.length);
       }},
      {"decay.svg", [](const Subject& s) { return plot_decay(s.name, s.curves, s.length); }},
      {"phases.svg", [](const Subject& s) { return plot_phases(s.name, s.curves[0].plan); }},
      {"attention.svg", [](const Subject& s) { return plot_attention(s.name, s.plan); }}};

  const std::filesystem::path folder = options.output;
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw std::runtime_error("cannot write to " + options.output + ": " + error.message());
  for (const Subject& subject : subjects) {
    for (const auto& picture : pictures)
      example::require_writable(folder / (subject.prefix + picture.first));
  }

  Report report{"", {{"files", Json::array()}}};
  for (const Subject& subject : subjects) {
    for (const auto& [file, draw] : pictures) {
      const std::string svg = draw(subject);
      const std::string path = (folder / (subject.prefix + file)).string();
      if (!(std::ofstream(path, std::ios::binary) << svg << std::flush))
        throw std::runtime_error("cannot write " + path);
      report.text += path + "\n";
      report.json["files"].push_back(path);
    }
  }
  return report;
}

}  // namespace inspect
