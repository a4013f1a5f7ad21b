// Times fastrope beside the memory floor, a plain table loop and every peer that is installed, and
// prints Markdown tables.

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <random>
#include <regex>

#include "report.hpp"
#include "suites.hpp"

namespace bench {
namespace {

void keep_contenders(const std::regex& wanted) {
  std::vector<Contender>& all = contenders();
  const auto unwanted = [&](const Contender& one) { return !std::regex_search(one.name, wanted); };
  all.erase(std::remove_if(all.begin(), all.end(), unwanted), all.end());
  std::stable_sort(all.begin(), all.end(),
                   [](const Contender& a, const Contender& b) { return a.role < b.role; });
}

template <class Heading, class Row>
void print_suite(const Suite& suite, const std::regex& wanted, const Heading& heading,
                 const Row& row) {
  bool started = false;
  for (const Workload& workload : suite.workloads) {
    if (!std::regex_search(suite.title + ": " + workload.name(), wanted)) continue;
    if (!std::exchange(started, true)) heading(suite.title);
    row(workload);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  using namespace bench;
  CLI::App app("Times fastrope beside its peers.");
  std::string rows;
  std::string columns = "^(?!portable)";
  unsigned seed = std::random_device()();
  app.add_option("--rows", rows, "A regular expression for \"table: row\"");
  app.add_option("--columns", columns, "A regular expression for contenders")
      ->capture_default_str();
  app.add_option("--seed", seed, "Of the random shapes; a fresh one by default");
  CLI11_PARSE(app, argc, argv);

  keep_contenders(std::regex(columns));
  for (const Suite& suite : timed_suites(seed)) {
    print_suite(suite, std::regex(rows), print_times_heading,
                [](const Workload& workload) { print_times(workload, measure_times(workload)); });
  }
  print_suite(accuracy_suite(), std::regex(rows), print_errors_heading,
              [](const Workload& workload) { print_errors(workload, measure_errors(workload)); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
