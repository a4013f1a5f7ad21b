#include <CLI/CLI.hpp>
#include <chrono>
#include <cstdio>
#include <exception>
#include <fstream>
#include <string>
#include <vector>

#include "decoder.hpp"

namespace example {
namespace {

struct Options {
  std::string folder;
  std::vector<Index> ids;
  Index new_tokens = 0;
  Index first_position = 0;
  bool float_angles = false;
  bool profile = false;
  std::string logits_path;
};

void save(const Matrix& logits, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(logits.data()), logits.size() * Index{sizeof(float)});
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

/// Runs `step`, and prints RoPE's share of its time if asked to.
template <class Step>
auto profiled(const char* name, const Options& options, const Decoder& decoder, const Step& step) {
  const auto start = std::chrono::steady_clock::now();
  const auto rope_before = decoder.rope_time();
  auto result = step();
  const std::chrono::duration<double> total = std::chrono::steady_clock::now() - start;
  if (options.profile) {
    std::fprintf(stderr, "%s: %.3f s, RoPE %.3f%%\n", name, total.count(),
                 100 * (decoder.rope_time() - rope_before) / total);
  }
  return result;
}

void run(const Options& options) {
  const Model model = load_model(options.folder);
  const Index length = static_cast<Index>(options.ids.size()) + options.new_tokens;
  // One plan for the whole run, so that no cached key goes stale under dynamic NTK or LongRoPE.
  const fr::Plan plan = value_of(model.rope.plan(options.first_position + length));
  Decoder decoder(model, plan, length, options.first_position,
                  options.float_angles ? AnglePrecision::float32 : AnglePrecision::exact);

  const Matrix logits =
      profiled("prompt", options, decoder, [&] { return decoder.feed(options.ids); });
  if (options.new_tokens == 0) {
    std::printf("%.6g\n", perplexity(logits, options.ids));
  } else {
    std::string line;
    for (const Index id : profiled("generation", options, decoder, [&] {
           return generate(decoder, logits.bottomRows(1), options.new_tokens);
         })) {
      line += (line.empty() ? "" : " ") + std::to_string(id);
    }
    std::puts(line.c_str());
  }
  if (!options.logits_path.empty()) save(logits, options.logits_path);
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) try {
  example::Options options;
  CLI::App app(
      "Runs a Llama model on token ids, and prints their perplexity or a greedy continuation.");
  app.footer("Example: fastrope-decoder SmolLM2-135M-Instruct 504 3575 282 4649 314 --generate 8");
  app.add_option("folder", options.folder, "Holds config.json and .safetensors files")
      ->required()
      ->check(CLI::ExistingDirectory);
  app.add_option("ids", options.ids, "Token ids, separated by spaces or commas")
      ->required()
      ->delimiter(',');
  app.add_option("-n,--generate", options.new_tokens,
                 "Print this many new ids instead of the perplexity")
      ->check(CLI::Range(1, 1 << 20));
  app.add_option("--start", options.first_position, "The position of the first token")
      ->check(CLI::Range(example::Index{0}, example::Index{1} << 62));
  app.add_flag("--float-angles", options.float_angles,
               "Form angles in float32, as most engines do");
  app.add_flag("--profile", options.profile, "Print RoPE's share of the time");
  app.add_option("--logits", options.logits_path,
                 "Write the given tokens' logits here, as raw float32");
  CLI11_PARSE(app, argc, argv);
  example::run(options);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "fastrope-decoder: %s\n", error.what());
  return 1;
}
