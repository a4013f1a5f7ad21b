#pragma once

// `compare`: where the RoPE of two files differs, layer by layer.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "input.hpp"

namespace inspect {

/// The differences between two layers, in words.
class Differences {
 public:
  /// @param converted  The files differ in format, so the pairing may change.
  Differences(const fr::Result<fr::LayerRope>& a, const fr::Result<fr::LayerRope>& b,
              bool converted) {
    if (!a || !b) {
      if (a || b) found.emplace_back(a ? "only the first rotates" : "only the second rotates");
      return;
    }
    repaired = converted && a->spec.pairing != b->spec.pairing;
    if (!converted && a->spec.pairing != b->spec.pairing) {
      found.push_back("pairing: " + text(a->spec.pairing) + " against " + text(b->spec.pairing));
    }
    number("softmax_multiplier", a->softmax_multiplier, b->softmax_multiplier);
    // Dynamic NTK and LongRoPE change past the trained length.
    const Index longest = std::max(a->context_length, b->context_length);
    for (const Index length : std::set<Index>{1, a->trained_length + 1, b->trained_length + 1,
                                              std::max<Index>(longest, 1)}) {
      if (length > 1) when_ = " at " + digits(length) + " positions";
      plans(value_of(a->plan(length)), value_of(b->plan(length)));
    }
  }

  void query_scales(const fr::QueryScale& a, const fr::QueryScale& b) {
    for (const Index position : {a.trained_length - 1, b.trained_length - 1, Index{1} << 26}) {
      when_ = " at position " + digits(position);
      number("query scale", a.at(position), b.at(position));
    }
  }

  std::vector<std::string> found;
  bool repaired = false;

 private:
  /// GGUF holds float32, and marks a still pair by a huge divisor.
  static bool differ(double a, double b) {
    return std::abs(a - b) > 1e-6 * std::max(std::abs(a), std::abs(b)) + least_frequency;
  }

  /// GGUF's M-RoPE has a fourth axis, which no pair need follow.
  static double rate(const fr::Plan& plan, Index axis, Index pair, Index set) {
    return axis < plan.axes() ? plan.axis_frequency(axis, pair, set) : 0;
  }

  /// Each property is reported once, at the first length that shows it.
  void add(const std::string& name, const std::string& how) {
    if (named_.insert(name).second) found.push_back(name + when_ + ": " + how);
  }

  template <class Number>
  bool number(const char* name, Number a, Number b) {
    const bool differs = differ(static_cast<double>(a), static_cast<double>(b));
    if (differs) add(name, digits(a) + " against " + digits(b));
    return differs;
  }

  void plans(const fr::Plan& a, const fr::Plan& b) {
    number("head_dim", a.spec().head_dim, b.spec().head_dim);
    number("rotary_offset", a.spec().rotary_offset, b.spec().rotary_offset);
    number("runs", a.spec().runs, b.spec().runs);
    number("magnitude", a.magnitude(), b.magnitude());
    if (number("rotary_dim", a.spec().rotary_dim, b.spec().rotary_dim) ||
        number("head sets", a.head_sets(), b.head_sets()))
      return;
    std::set<Index> speeds;
    std::set<Index> axes;
    for (Index set = 0; set < a.head_sets(); ++set) {
      for (Index pair = 0; pair < a.pairs(); ++pair) {
        const bool same_speed = !differ(a.frequency(pair, set), b.frequency(pair, set));
        if (!same_speed) speeds.insert(pair);
        for (Index axis = 0; same_speed && axis < std::max(a.axes(), b.axes()); ++axis) {
          if (differ(rate(a, axis, pair, set), rate(b, axis, pair, set))) axes.insert(pair);
        }
      }
    }
    if (!axes.empty()) add("axis", "another in pairs " + ranges(axes));
    if (speeds.empty()) return;
    number("base", a.spec().base, b.spec().base);
    const Index last = *speeds.rbegin();
    add("frequencies", "pairs " + ranges(speeds) + "; pair " + digits(last) + " has " +
                           text(a.frequency(last)) + " against " + text(b.frequency(last)));
  }

  std::set<std::string> named_;
  std::string when_;
};

/// Nothing for a layer that does not rotate.
using RotatingType = std::optional<std::string>;

inline RotatingType rotating_type(const fr::Layer& layer) {
  return layer.rotates ? RotatingType(layer.type) : std::nullopt;
}

inline fr::Result<fr::LayerRope> settings_if_any(const Input& input, const RotatingType& type) {
  if (!type) return fr::Error(fr::Code::no_rope, "the layer has no RoPE");
  return input.model.settings(*type);
}

enum class Format { config, params, gguf };

inline Format format_of(const Input& input) {
  namespace hf = fr::detail::hf;
  if (input.gguf) return Format::gguf;
  const hf::Json root = *hf::parse(input.config);
  hf::Reading reading;
  return hf::stated_type({reading, &root, ""}) == "params.json" ? Format::params : Format::config;
}

inline Report compare(const Input& first, const Options& options) {
  const Input second = read_input(options.other_path, options);
  const bool converted = format_of(first) != format_of(second);
  const std::vector<fr::Layer>& ours = first.model.layers();
  const std::vector<fr::Layer>& theirs = second.model.layers();
  Report report{"", {{"differences", Json::array()}}};
  bool repaired = false;
  std::map<std::pair<RotatingType, RotatingType>, Differences> compared;
  const auto of_types = [&](const RotatingType& a, const RotatingType& b) {
    const auto entry = compared.try_emplace({a, b}, settings_if_any(first, a),
                                            settings_if_any(second, b), converted);
    repaired = repaired || entry.first->second.repaired;
    return entry.first->second;
  };
  const auto add = [&](const std::string& where, const std::set<Index>& layers,
                       const std::vector<std::string>& found) {
    if (found.empty()) return;
    report.failed = true;
    report.json["differences"].push_back({{"where", where}, {"layers", layers}, {"what", found}});
    report.text += where + ":\n";
    for (const std::string& line : found) report.text += "  " + line + "\n";
  };

  // Types that no layer stands for are compared by name.
  const bool has_layers = !ours.empty() && !theirs.empty();
  std::set<std::string> types;
  for (const Input* input : {&first, &second}) {
    const std::vector<std::string> all = input->model.plan_types();
    const std::size_t own = has_layers ? input->model.rotating_types().size() : 0;
    types.insert(all.begin() + static_cast<std::ptrdiff_t>(own), all.end());
  }
  for (const std::string& type : types) add(printable(type), {}, of_types(type, type).found);
  if (has_layers && ours.size() != theirs.size())
    add("The models", {}, {"layers: " + digits(ours.size()) + " against " + digits(theirs.size())});

  std::vector<std::pair<std::vector<std::string>, std::set<Index>>> groups;
  for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
    Differences layer = of_types(rotating_type(ours[i]), rotating_type(theirs[i]));
    layer.query_scales(ours[i].query_scale, theirs[i].query_scale);
    auto group = std::find_if(groups.begin(), groups.end(),
                              [&](const auto& known) { return known.first == layer.found; });
    if (group == groups.end()) group = groups.insert(group, {layer.found, {}});
    group->second.insert(static_cast<Index>(i));
  }
  for (const auto& [found, layers] : groups)
    add((layers.size() == 1 ? "Layer " : "Layers ") + ranges(layers), layers, found);

  if (!report.failed) report.text = "The two rotate alike in every layer.\n";
  if (repaired) {
    report.text +=
        "The pairings differ, as they do when the converter reorders the rows of Q and K. The "
        "weights were not read.\n";
  }
  report.json["same"] = !report.failed;
  report.json["pairing_converted"] = repaired;
  return report;
}

}  // namespace inspect
