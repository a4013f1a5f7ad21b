#pragma once

// LongRoPE's evolutionary search for a divisor of each pair's frequency.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <iterator>
#include <limits>
#include <optional>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "fastrope/analysis/phases.hpp"
#include "fastrope/plan/scaling.hpp"

namespace fastrope {
namespace analysis {

struct Candidate {
  std::vector<double> factors;  ///< Hundredths from 1 to 1.25 times the stretch, never decreasing.
  Index start_threshold;        ///< Positions below this keep the base frequencies.
};

struct SearchState {
  Candidate best;
  double loss;
  int rounds;
  int evaluations;
};

struct SearchOptions {
  int rounds = 40;
  int parents = 32;   ///< The search starts with twice as many candidates.
  int children = 16;  ///< Mutations in each round, and as many crossovers.
  /// Called before each round and at the end. Return false to stop early.
  std::function<bool(const SearchState&)> progress{};
};

using Objective = std::function<double(const Candidate&)>;

}  // namespace analysis

namespace detail {

template <class Generator>
class Evolution {
 public:
  /// Hundredths for each pair, and then the start threshold.
  using Genes = std::vector<Index>;

  Evolution(const analysis::Objective& objective, Generator& generator, double stretch)
      : objective_(objective), generator_(generator), highest_(static_cast<Index>(125 * stretch)) {}

  void seed(const Eigen::ArrayXd& factors) {
    Genes genes;
    for (const double factor : factors)
      genes.push_back(std::clamp<Index>(std::llround(100 * factor),
                                        genes.empty() ? 100 : genes.back(), highest_));
    genes.push_back(0);
    admit(genes);
  }

  analysis::SearchState run(const analysis::SearchOptions& options) {
    const auto parents = static_cast<std::size_t>(options.parents);
    const std::size_t seeds = population_.size();
    for (std::size_t i = seeds; i < 2 * parents; ++i) breed([&] { return mutation(pick(seeds)); });
    for (int round = 0;; ++round) {
      std::stable_sort(population_.begin(), population_.end(),
                       [](const Member& a, const Member& b) { return a.loss < b.loss; });
      const std::size_t kept = (std::min)(population_.size(), parents);
      population_.resize(kept);
      analysis::SearchState state{candidate(population_[0].genes), population_[0].loss, round,
                                  static_cast<int>(seen_.size())};
      if ((options.progress && !options.progress(state)) || round == options.rounds) return state;
      const auto mutate = [&] { return mutation(pick(kept)); };
      for (int i = 0; i < options.children; ++i) {
        breed(mutate);
        if (!breed([&] { return crossover(kept); })) breed(mutate);
      }
    }
  }

 private:
  struct Member {
    Genes genes;
    double loss = 0;
  };

  static analysis::Candidate candidate(const Genes& genes) {
    analysis::Candidate result{{genes.begin(), genes.end() - 1}, genes.back()};
    for (double& factor : result.factors) factor /= 100;
    return result;
  }

  Index draw(Index low, Index high) { return std::uniform_int_distribution(low, high)(generator_); }

  Genes pick(std::size_t among) {
    return population_[static_cast<std::size_t>(draw(0, static_cast<Index>(among) - 1))].genes;
  }

  Genes mutation(Genes genes) {
    constexpr Index thresholds[] = {0, 1, 2, 4, 8, 12, 16, 20, 24, 28, 32, 64, 128, 256};
    const auto redraws = [&] { return draw(0, 9) < 3; };
    const std::size_t pairs = genes.size() - 1;
    for (std::size_t i = 0; i < pairs; ++i) {
      if (redraws())
        genes[i] = draw(i == 0 ? 100 : genes[i - 1], i + 1 == pairs ? highest_ : genes[i + 1]);
    }
    if (redraws()) genes.back() = thresholds[draw(0, Index{std::size(thresholds)} - 1)];
    return genes;
  }

  Genes crossover(std::size_t among) {
    Genes genes = pick(among);
    const Genes other = pick(among);
    for (std::size_t i = 0; i < genes.size(); ++i) genes[i] = draw(0, 1) == 0 ? genes[i] : other[i];
    return genes;
  }

  template <class Make>
  bool breed(const Make& make) {
    for (int attempt = 0; attempt < 20; ++attempt) {
      if (admit(make())) return true;
    }
    return false;
  }

  bool admit(const Genes& genes) {
    if (!std::is_sorted(genes.begin(), genes.end() - 1) || !seen_.insert(genes).second)
      return false;
    const double loss = objective_(candidate(genes));
    population_.push_back({genes, is_finite(loss) ? loss : (std::numeric_limits<double>::max)()});
    return true;
  }

  const analysis::Objective& objective_;
  Generator& generator_;
  Index highest_;
  std::vector<Member> population_;
  std::set<Genes> seen_;
};

}  // namespace detail

namespace analysis {

/// Minimises `objective`, such as the perplexity at `target_length`, starting from the factors of
/// linear, NTK-aware and YaRN scaling. The default options call it at most 1,344 times. A loss that
/// is not finite ranks last. The same `generator` state gives the same search.
template <class Generator>
Result<SearchState> search_long_rope(const Spec& spec, Index trained_length, Index target_length,
                                     const Objective& objective, Generator& generator,
                                     const SearchOptions& options = {}) {
  if (auto error = detail::check_length("the target length", target_length)) return *error;
  if (trained_length < 1 || trained_length > target_length)
    return detail::bad_analysis("the trained length must be from 1 to the target length");
  if (!objective || options.rounds < 0 || options.parents < 1 || options.children < 1) {
    return detail::bad_analysis(
        "a search needs an objective, parents, children, and rounds that are not negative");
  }
  const double stretch = static_cast<double>(target_length) / static_cast<double>(trained_length);
  std::vector<Eigen::ArrayXd> starts;
  for (const Scaling& policy : {Scaling{Linear{stretch}}, Scaling{NtkAware{stretch}},
                                Scaling{Yarn{stretch, trained_length}}}) {
    const Result<Plan> plan = make_plan(spec, policy);
    if (!plan) return plan.error();
    starts.emplace_back(frequencies(*make_plan(spec)) / frequencies(*plan));
  }
  detail::Evolution<Generator> evolution(objective, generator, stretch);
  for (const Eigen::ArrayXd& factors : starts) evolution.seed(factors);
  return evolution.run(options);
}

}  // namespace analysis
}  // namespace fastrope
