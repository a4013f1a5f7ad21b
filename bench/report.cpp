#include "report.hpp"

#include <cstdio>
#include <optional>

namespace bench {
namespace {

using Ratio = std::optional<double>;

/// Runs of one program differ by about this factor, so a loss to the loop under it is a tie.
constexpr double noise = 1.05;

struct Ratios {
  Ratio peer_over_ours;
  Ratio loop_over_ours;
  Ratio ours_over_floor;
};

Ratios ratios_of(const Figures& times) {
  std::map<Role, double> best;
  for (const Contender& contender : contenders()) {
    const auto time = times.find(contender.name);
    if (time == times.end()) continue;
    // Ours is the first path, which is the one that a plan picks. Peers take their fastest.
    double& kept = best.emplace(contender.role, time->second).first->second;
    if (contender.role == Role::peer && time->second < kept) kept = time->second;
  }
  const auto over = [&](Role a, Role b) {
    return best.count(a) + best.count(b) == 2 ? Ratio(best[a] / best[b]) : std::nullopt;
  };
  return {over(Role::peer, Role::ours), over(Role::loop, Role::ours),
          over(Role::ours, Role::floor)};
}

/// 32 + 8 heads of 128, rotated in place, with nothing else varied.
bool is_headline(const Workload& workload) {
  return workload.name() ==
         Workload{Call::rotate, workload.type, workload.pairing, workload.tokens}.name();
}

bool computes_angles_for_few_heads(const Workload& workload) {
  return workload.heads() < 8 && workload.call != Call::prepared;
}

double target_over_peers(const Workload& workload) {
  if (workload.call == Call::fused && workload.output == Type::f16) return 8;
  if (is_headline(workload) && (workload.type == Type::f32 || workload.type == Type::f16)) {
    if (workload.tokens == 1) return 4;
    if (workload.tokens == 512) return 2.5;
  }
  return computes_angles_for_few_heads(workload) ? 1 : 2;
}

std::string missed_targets(const Workload& workload, const Ratios& ratios) {
  const double to_floor = ratios.ours_over_floor.value_or(1e9);
  const double target = target_over_peers(workload);
  std::string missed;
  if (is_headline(workload) && workload.tokens == 4096 && workload.type != Type::f64) {
    if (to_floor > (workload.type == Type::f32 ? 1.15 : 1.3)) missed += " floor";
  } else if (to_floor > 1.3 && ratios.peer_over_ours.value_or(target) < target) {
    missed += " peer";
  }
  if (!computes_angles_for_few_heads(workload) && ratios.loop_over_ours.value_or(1) * noise < 1)
    missed += " loop";
  return missed;
}

void print_heading(const std::string& title, const char* corner,
                   const std::vector<std::string>& more) {
  std::printf("\n## %s\n\n| %s |", title.c_str(), corner);
  for (const Contender& contender : contenders()) std::printf(" %s |", contender.name.c_str());
  for (const std::string& name : more) std::printf(" %s |", name.c_str());
  std::printf("\n|-|");
  for (std::size_t i = 0; i < contenders().size() + more.size(); ++i) std::printf("-:|");
  std::printf("\n");
}

void print_figures(const Workload& workload, const Figures& figures) {
  std::printf("| %s |", workload.name().c_str());
  for (const Contender& contender : contenders()) {
    if (const auto found = figures.find(contender.name); found != figures.end())
      std::printf(found->second < 99.95 ? " %.3g" : " %.0f", found->second);
    std::printf(" |");
  }
}

}  // namespace

void print_times_heading(const std::string& title) {
  print_heading(title, "Microseconds", {"peer ÷ ours", "loop ÷ ours", "ours ÷ floor", "missed"});
}

void print_times(const Workload& workload, const Figures& times) {
  print_figures(workload, times);
  const Ratios ratios = ratios_of(times);
  for (const Ratio& ratio :
       {ratios.peer_over_ours, ratios.loop_over_ours, ratios.ours_over_floor}) {
    if (ratio) std::printf(" %.2f", *ratio);
    std::printf(" |");
  }
  std::printf("%s |\n", missed_targets(workload, ratios).c_str());
  std::fflush(stdout);
}

void print_errors_heading(const std::string& title) { print_heading(title, "Error", {}); }

void print_errors(const Workload& workload, const Figures& errors) {
  print_figures(workload, errors);
  std::printf("\n");
}

}  // namespace bench
