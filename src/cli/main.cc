#include <CLI/CLI.hpp>
#include <iostream>

#include "base/guarded_call.h"
#include "cli/report.h"

namespace {

constexpr char kExamples[] = R"(Examples:
  tickwalk report cpu.pb.gz                     top functions and a call tree
  tickwalk report cpu.pb.gz -o cpu.html         a flame graph
  tickwalk report cpu.pb.gz --lines ParseRow    a function's hot lines
  tickwalk report new.pb.gz --base old.pb.gz    what changed
  tickwalk report prod.pb.gz --symbols debug/   names for a stripped program)";

}  // namespace

int main(int argc, char** argv) {
  using namespace tickwalk::internal;
  CLI::App app("Reads and converts CPU profiles.", "tickwalk");
  app.set_version_flag("--version", "tickwalk " TICKWALK_VERSION);
  app.footer(kExamples);
  app.require_subcommand(1);

  ReportRequest request;
  CLI::App* report =
      app.add_subcommand("report", "Print a profile, or convert it");
  report->add_option("FILE", request.input, "A pprof or folded file")
      ->required();
  report
      ->add_option("-o,--output", request.outputs,
                   "Write .pb.gz, .pprof, .html, .folded, .speedscope.json, "
                   ".cpuprofile or .txt")
      ->type_name("FILE")
      ->allow_extra_args(false);
  report
      ->add_option("--focus", request.focus,
                   "Keep only stacks with a matching function")
      ->type_name("REGEX");
  report
      ->add_option("--ignore", request.ignore,
                   "Drop stacks with a matching function")
      ->type_name("REGEX");
  CLI::Option* base = report
                          ->add_option("--base", request.base,
                                       "Compare with this earlier profile")
                          ->type_name("FILE");
  report
      ->add_option("--lines", request.lines,
                   "List the hot source lines of matching functions")
      ->type_name("REGEX")
      ->excludes(base);
  report
      ->add_option("--symbols", request.symbol_folders,
                   "Look here for programs and debug files, by build id")
      ->type_name("DIR")
      ->allow_extra_args(false)
      ->check(CLI::ExistingDirectory.description(""));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  const tickwalk::Status status =
      GuardedCall([&] { return RunReport(request); });
  if (!status.ok()) std::cerr << "tickwalk: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
