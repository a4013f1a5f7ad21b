#pragma once

// `check`: diagnostics for each layer type.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <fastrope/analysis.hpp>

#include "input.hpp"

namespace inspect {

inline Report check(const Input& input, const Options& options) {
  Report report{"", {{"name", input.name}, {"findings", Json::array()}}};
  const auto add = [&](const std::string& type,
                       const std::vector<fr::analysis::Finding>& findings) {
    for (const fr::analysis::Finding& finding : findings) {
      const std::string severity =
          std::array{"note", "warning", "error"}.at(static_cast<std::size_t>(finding.severity));
      report.text += severity + (type.empty() ? "" : " (" + printable(type) + ")") + ": " +
                     finding.cause + "\n  " + finding.remedy + "\n";
      report.json["findings"].push_back({{"severity", severity},
                                         {"layer_type", type},
                                         {"cause", finding.cause},
                                         {"remedy", finding.remedy}});
      report.failed = report.failed || finding.severity == fr::analysis::Severity::error;
    }
  };
  for (const std::string& type : chosen_types(input, options)) {
    const fr::LayerRope settings = value_of(input.model.settings(type));
    if (is_on_grid(settings) && options.trained_length == 0) {
      add(type, {{fr::analysis::Severity::note, fr::analysis::FindingKind::invalid,
                  "The settings make a plan, whose positions lie on a grid.",
                  "The checks on the length of a context do not apply."}});
      continue;
    }
    if (settings.trained_length == 0 && options.trained_length == 0 && settings.plan(1)) {
      if (options.length > 0 || options.path.empty())
        throw std::runtime_error(unknown_trained_length);
      add(type, {{fr::analysis::Severity::note, fr::analysis::FindingKind::invalid,
                  "The settings make a plan, but the file states no length to check it at.",
                  "Give --trained-length."}});
      continue;
    }
    const Index length =
        is_local(type) ? std::min(options.length, settings.context_length) : options.length;
    auto findings = fr::analysis::diagnose(
        settings,
        {options.trained_length, length, static_cast<Index>(input.model.layers().size())});
    const auto is_beyond_window = [&](const fr::analysis::Finding& finding) {
      return is_local(type) && (finding.kind == fr::analysis::FindingKind::short_reach ||
                                finding.kind == fr::analysis::FindingKind::low_base);
    };
    findings.erase(std::remove_if(findings.begin(), findings.end(), is_beyond_window),
                   findings.end());
    add(type, findings);
  }
  add("", fr::analysis::diagnose_layers(input.model));
  if (report.text.empty()) report.text = "No findings.\n";
  return report;
}

}  // namespace inspect
