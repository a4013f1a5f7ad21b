#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <string>

#include "../../examples/decimal.hpp"
#include "../../examples/output.hpp"
#include "check.hpp"
#include "compare.hpp"
#include "plot.hpp"
#include "recommend.hpp"
#include "show.hpp"

namespace inspect {
namespace {

constexpr const char* examples = R"(Examples:
  fastrope-inspect show Llama-3.1-8B/
  fastrope-inspect check model.gguf --length 131072 --json
  fastrope-inspect recommend Qwen2.5-7B/config.json --length 128k
  fastrope-inspect compare Llama-3.1-8B/ model.gguf
  fastrope-inspect recommend --head-dim 128 --pairing half --length 32768
  fastrope-inspect plot --head-dim 128 --pairing half --trained-length 4096 --length 32768 -o pictures)";

using Command = Report (*)(const Input&, const Options&);

/// Reads 128k as 131072, and 1M as 1048576.
std::string as_length(std::string& text) {
  const char unit = text.empty() ? '0' : text.back();
  Index scale = 1;
  if (unit == 'k' || unit == 'K') scale = Index{1} << 10;
  if (unit == 'm' || unit == 'M') scale = Index{1} << 20;
  std::string count = scale > 1 ? text.substr(0, text.size() - 1) : text;
  if (!example::as_decimal(count).empty() || count == "0" ||
      std::stoll(count) > fr::analysis::max_length / scale)
    return "'" + text + "' is not a length from 1 to 64M, such as 4096 or 128k";
  text = digits(std::stoll(count) * scale);
  return {};
}

constexpr const char* model_help =
    "A config.json or params.json, a folder with one, or a GGUF file";

/// How to read a file. Returns the option that names it.
CLI::Option* add_file_options(CLI::App& command, Options& options) {
  CLI::Option* const path = command.add_option("model", options.path, model_help);
  command
      .add_option_function<std::string>(
          "--pairing",
          [&](const std::string& name) {
            options.pairing = name == "half" ? fr::Pairing::half : fr::Pairing::interleaved;
          },
          "Of the weights, in place of the model type's")
      ->check(CLI::IsMember({"half", "interleaved"}));
  command.add_option("--like", options.like, "A known type or architecture, for an unknown one")
      ->needs(path);
  if (command.get_name() != "recommend")
    command.add_option("--tower", options.tower, "Another model in the config, such as vision")
        ->needs(path);
  command.add_flag("--json", options.json, "Print JSON");
  return path;
}

void add_options(CLI::App& command, Options& options) {
  const CLI::Validator length(as_length, "");
  const CLI::Validator decimal(example::as_decimal, "");
  CLI::Option* const path = add_file_options(command, options);
  command
      .add_option("--length", options.length,
                  "The context to run at, such as 128k; by default the model's")
      ->transform(length);
  command
      .add_option("--trained-length", options.trained_length,
                  "The context before any scaling; by default the model's")
      ->transform(length);
  command.add_option("--layer-type", options.layer_type, "Such as sliding_attention");

  const auto instead = [&](const char* name, auto& value, const char* help) {
    return command.add_option(name, value, help)->excludes(path)->group("Instead of a model");
  };
  instead("--head-dim", options.spec.head_dim, "Channels in a head")->transform(decimal);
  instead("--base", options.spec.base, "rope_theta; by default 10000");
  instead("--rotary-dim", options.spec.rotary_dim, "Channels that rotate; by default the rest")
      ->transform(decimal);
  instead("--rotary-offset", options.spec.rotary_offset, "The first of them")->transform(decimal);
  CLI::Option* const scaling =
      instead("--scaling", options.scaling, "The policy")
          ->check(CLI::IsMember({"linear", "ntk", "dynamic", "yarn", "llama3"}));
  scaling->needs(instead("--factor", options.factor, "Its factor")->needs(scaling));
}

int run(int argc, char** argv) {
  Options options;
  Command chosen = nullptr;
  CLI::App app("Shows, checks, compares and extends a model's rotary position embedding.",
               "fastrope-inspect");
  app.footer(examples)->require_subcommand(1);
  app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
    return std::string("fastrope-inspect: ") + error.what() + "; see --help\n";
  });
  const auto add_bare = [&](const char* name, const char* help, Command command) {
    return app.add_subcommand(name, help)->callback([&chosen, command] { chosen = command; });
  };
  const auto add = [&](const char* name, const char* help, Command command) {
    CLI::App* const added = add_bare(name, help, command);
    add_options(*added, options);
    return added;
  };
  add("show", "Each layer type's plan, and the C++ that makes it", show);
  add("check", "Diagnostics; exits with 1 if there is an error", check);
  add("recommend", "The keys to set for --length; with no trained length, for a new model",
      recommend);
  add("plot", "SVG pictures of the slowing, spectrum, decay, phases and attention", plot)
      ->add_option("-o,--output", options.output, "The folder to write to");
  CLI::App* const two =
      add_bare("compare", "Where two files' RoPE differs; exits with 1 if it does", compare);
  add_file_options(*two, options)->required();
  two->add_option("other", options.other_path, model_help)->required();
  CLI11_PARSE(app, argc, argv);

  const Report report = chosen(read_input(options.path, options), options);
  const std::string output =
      options.json ? report.json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"
                   : report.text;
  std::fputs(output.c_str(), stdout);
  return report.failed ? 1 : 0;
}

}  // namespace
}  // namespace inspect

int main(int argc, char** argv) try {
  return example::finish(inspect::run(argc, argv));
} catch (const std::exception& error) {
  std::fprintf(stderr, "fastrope-inspect: %s\n", error.what());
  return 1;
}
