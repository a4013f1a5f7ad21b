// Extends the model of train.py to four times its length, by LongRoPE's search and by formula.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <fstream>
#include <iterator>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include <fastrope/analysis.hpp>

#include "../../examples/decimal.hpp"
#include "../../examples/decoder/decoder.hpp"
#include "../../examples/output.hpp"

namespace example {
namespace {

constexpr Index stretch = 4;
constexpr Index search_sequences = 8;

using Sequences = std::vector<std::vector<Index>>;

/// Positions below `threshold` rotate by `early`, and the rest by `plan`.
struct Scheme {
  fr::Plan plan;
  fr::Plan early = plan;
  Index threshold = 0;
};

double mean_perplexity(const Model& model, const Scheme& scheme, const Sequences& sequences) {
  double sum = 0;
  for (const std::vector<Index>& ids : sequences) {
    Decoder decoder(model, scheme.early, static_cast<Index>(ids.size()));
    const std::size_t split = std::min(static_cast<std::size_t>(scheme.threshold), ids.size());
    double total = read_prompt(decoder, ids, KeptLogits::last, 0, split).surprise;
    decoder.switch_to(scheme.plan);
    total += read_prompt(decoder, ids, KeptLogits::last, split).surprise;
    sum += std::log(perplexity(total, ids));
  }
  return std::exp(sum / static_cast<double>(sequences.size()));
}

Scheme scheme_of(const fr::LayerRope& rope, const fr::analysis::Candidate& candidate) {
  const fr::LongRope policy{stretch, rope.trained_length,
                            std::vector<double>(candidate.factors.size(), 1), candidate.factors};
  return {value_of(fr::make_plan(rope.spec, policy, stretch * rope.trained_length)),
          value_of(fr::make_plan(rope.spec, policy, 1)), candidate.start_threshold};
}

/// A token for each byte.
std::vector<Index> read_text(const std::string& path, const Model& model, Index least) {
  std::ifstream file(path, std::ios::binary);
  const std::vector<unsigned char> bytes(std::istreambuf_iterator<char>(file), {});
  if (static_cast<Index>(bytes.size()) < least)
    throw std::runtime_error(path + " is missing, or has under " + std::to_string(least) +
                             " bytes");
  const Index largest = *std::max_element(bytes.begin(), bytes.end());
  if (largest >= model.embedding.rows()) {
    throw std::runtime_error(path + " has the byte " + std::to_string(largest) +
                             ", which is outside the model's vocabulary");
  }
  return {bytes.begin(), bytes.end()};
}

Sequences cut(const std::vector<Index>& text, Index length) {
  Sequences sequences;
  for (auto next = text.begin(); text.end() - next >= length; next += length)
    sequences.emplace_back(next, next + length);
  return sequences;
}

void run(const std::string& folder, unsigned seed, fr::analysis::SearchOptions options) {
  const Model model = load_model(folder);
  const fr::LayerRope& rope = model.rope;
  const Index target = stretch * rope.trained_length;
  const std::vector<Index> text =
      read_text(folder + "/held_out.txt", model, (search_sequences + 1) * target);
  const Sequences all = cut(text, target);
  const Sequences searched(all.begin(), all.begin() + search_sequences);
  const Sequences unseen(all.begin() + search_sequences, all.end());

  std::mt19937 generator(seed);
  options.progress = [](const fr::analysis::SearchState& state) {
    std::fprintf(stderr, "round %d: perplexity %.3f after %d evaluations\n", state.rounds,
                 state.loss, state.evaluations);
    return true;
  };
  const auto objective = [&](const fr::analysis::Candidate& candidate) {
    return mean_perplexity(model, scheme_of(rope, candidate), searched);
  };
  const auto best = value_of(fr::analysis::search_long_rope(rope.spec, rope.trained_length, target,
                                                            objective, generator, options))
                        .best;

  const auto report = [&](const char* name, const Scheme& scheme) {
    std::printf("| %s | %.2f | %.2f |\n", name, mean_perplexity(model, scheme, searched),
                mean_perplexity(model, scheme, unseen));
  };
  std::printf("| Perplexity at %s | Searched text | Other text |\n|-|-:|-:|\n",
              std::to_string(target).c_str());
  report("Unscaled", {value_of(fr::make_plan(rope.spec))});
  report("Linear (PI)", {value_of(fr::make_plan(rope.spec, fr::Linear{stretch}))});
  report("NTK-aware", {value_of(fr::make_plan(rope.spec, fr::NtkAware{stretch}))});
  report("YaRN", {value_of(fr::make_plan(rope.spec, fr::Yarn{stretch, rope.trained_length}))});
  report("LongRoPE, searched", scheme_of(rope, best));
  std::printf(
      "\nUnscaled at the trained length: %.2f\n",
      mean_perplexity(model, {value_of(fr::make_plan(rope.spec))}, cut(text, rope.trained_length)));
  std::printf("Start threshold %s, factors %s\n", std::to_string(best.start_threshold).c_str(),
              nlohmann::json(best.factors).dump().c_str());
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) try {
  std::string folder;
  unsigned seed = 1;
  fastrope::analysis::SearchOptions options;
  CLI::App app(
      "Extends a byte-level model to four times its length, and compares the ways to do it.");
  app.add_option("folder", folder, "As train.py saved it")
      ->required()
      ->check(CLI::ExistingDirectory);
  app.add_option("--seed", seed, "Of the search")
      ->transform(CLI::Validator(example::as_decimal, ""));
  app.add_option("--rounds", options.rounds, "Of mutation and crossover")
      ->transform(CLI::Validator(example::as_decimal, ""))
      ->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return example::finish(app.exit(error));
  }
  example::run(folder, seed, options);
  return example::finish();
} catch (const std::exception& error) {
  std::fprintf(stderr, "fastrope-search: %s\n", error.what());
  return 1;
}
