#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "../decimal.hpp"
#include "../output.hpp"
#include "decoder.hpp"

namespace example {
namespace {

struct Options {
  std::string folder;
  std::vector<Index> ids;
  Index new_tokens = 0;
  Index first_position = 0;
  Stream stream;  // Without a window, the cache holds every token.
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

Decoder make_decoder(const Model& model, const Options& options) {
  if (options.stream.window > 0)
    return {model, value_of(model.rope.plan(options.stream.capacity())), options.stream};
  const Index length = static_cast<Index>(options.ids.size()) + options.new_tokens;
  // One plan for the whole run, so that no cached key goes stale under dynamic NTK or LongRoPE.
  return {model, value_of(model.rope.plan(options.first_position + length)), length,
          options.first_position,
          options.float_angles ? AnglePrecision::float32 : AnglePrecision::exact};
}

void run(const Options& options) {
  if (!options.logits_path.empty()) require_writable(options.logits_path);
  const Model model = load_model(options.folder);
  Decoder decoder = make_decoder(model, options);
  const Reading prompt = profiled("prompt", options, decoder, [&] {
    return read_prompt(decoder, options.ids,
                       options.logits_path.empty() ? KeptLogits::last : KeptLogits::all);
  });
  if (options.new_tokens == 0) {
    std::printf("%.6g\n", perplexity(prompt.surprise, options.ids));
  } else {
    std::string line;
    for (const Index id : profiled("generation", options, decoder, [&] {
           return generate(decoder, prompt.logits.bottomRows(1), options.new_tokens);
         })) {
      line += (line.empty() ? "" : " ") + std::to_string(id);
    }
    std::puts(line.c_str());
  }
  if (!options.logits_path.empty()) save(prompt.logits, options.logits_path);
}

int parse_and_run(int argc, char** argv) {
  Options options;
  CLI::App app(
      "Runs a Llama model on token ids, and prints their perplexity or a greedy continuation.");
  app.footer("Example: fastrope-decoder SmolLM2-135M-Instruct 504 3575 282 4649 314 --generate 8");
  const auto add_number = [&](const char* name, auto& value, const char* help) {
    return app.add_option(name, value, help)->transform(CLI::Validator(as_decimal, ""));
  };
  app.add_option("folder", options.folder, "Holds config.json and .safetensors files")
      ->required()
      ->check(CLI::ExistingDirectory);
  add_number("ids", options.ids, "Token ids, separated by spaces or commas")
      ->required()
      ->delimiter(',');
  add_number("-n,--generate", options.new_tokens,
             "Print this many new ids instead of the perplexity")
      ->check(CLI::Range(1, 1 << 20));
  auto* const window = add_number("--window", options.stream.window,
                                  "Stream: cache only so many of the latest tokens")
                           ->check(CLI::Range(1, 1 << 20));
  add_number("--sinks", options.stream.sinks, "And so many of the first")
      ->check(CLI::Range(0, 1 << 20))
      ->capture_default_str()
      ->needs(window);
  const std::map<std::string, KeyCache> caches{{"unrotated-bf16", KeyCache::unrotated_bf16},
                                               {"shifted-bf16", KeyCache::shifted_bf16},
                                               {"shifted-double", KeyCache::shifted_double}};
  std::string cache = "unrotated-bf16";
  app.add_option("--keys", cache, "How a stream caches its keys")
      ->check(CLI::IsMember(caches))
      ->capture_default_str()
      ->needs(window);
  add_number("--start", options.first_position, "The position of the first token")
      ->excludes(window);
  app.add_flag("--float-angles", options.float_angles, "Form angles in float32, as most engines do")
      ->excludes(window);
  app.add_flag("--profile", options.profile, "Print RoPE's share of the time")->excludes(window);
  app.add_option("--logits", options.logits_path,
                 "Write the given tokens' logits here, as raw float32");
  CLI11_PARSE(app, argc, argv);
  options.stream.keys = caches.at(cache);
  run(options);
  return 0;
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) try {
  return example::finish(example::parse_and_run(argc, argv));
} catch (const std::exception& error) {
  std::fprintf(stderr, "fastrope-decoder: %s\n", error.what());
  return 1;
}
