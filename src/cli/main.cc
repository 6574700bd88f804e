#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "base/guarded_call.h"
#include "cli/record.h"
#include "cli/report.h"

namespace tickwalk::internal {
namespace {

constexpr char kRecordExamples[] = R"(Examples:
  tickwalk record -- ./app ARGS                 top functions, and tickwalk.pb.gz
  tickwalk record -o cpu.html -- make -j8       a flame graph of all its processes
  tickwalk record --clock wall -- ./app         where threads wait, too
  tickwalk record --every 60 -- ./server        a file a minute)";

constexpr char kReportExamples[] = R"(Examples:
  tickwalk report cpu.pb.gz                     top functions and a call tree
  tickwalk report cpu.pb.gz -o cpu.html         a flame graph
  tickwalk report cpu.pb.gz --lines ParseRow    a function's hot lines
  tickwalk report new.pb.gz --base old.pb.gz    what changed
  tickwalk report prod.pb.gz --symbols debug/   names for a stripped program)";

constexpr char kExamples[] = R"(Examples:
  tickwalk record -- ./app ARGS
  tickwalk report tickwalk.pb.gz -o cpu.html)";

void AddOutputs(CLI::App& command, std::vector<std::string>& outputs) {
  command
      .add_option("-o,--output", outputs,
                  "Write .pb.gz, .pprof, .html, .folded, .speedscope.json, "
                  ".cpuprofile or .txt")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

// The names are in the enumeration's order.
template <typename Choice>
void AddChoice(CLI::App& command, const char* flag, Choice& choice,
               const std::vector<std::string>& names, const char* help) {
  command
      .add_option_function<std::string>(
          flag,
          [&choice, names](const std::string& name) {
            choice = static_cast<Choice>(
                std::find(names.begin(), names.end(), name) - names.begin());
          },
          help)
      ->transform(CLI::IsMember(names, CLI::ignore_case).description(""))
      ->type_name(fmt::to_string(fmt::join(names, "|")));
}

CLI::App* AddRecord(CLI::App& app, RecordRequest& request) {
  CLI::App& record =
      *app.add_subcommand("record", "Run a program and profile it");
  record.footer(kRecordExamples);
  record.positionals_at_end();
  record.add_option("PROGRAM", request.command,
                    "After --: the program and its arguments");
  AddOutputs(record, request.outputs);
  ProfilerOptions& options = request.options;
  record
      .add_option("-F,--rate", options.rate_hz,
                  "Samples a second of each thread's time")
      ->type_name("HZ")
      ->capture_default_str()
      ->check(CLI::Range(1, 10'000).description(""));
  AddChoice(record, "--clock", options.clock, {"cpu", "wall"},
            "wall samples waiting threads too, and can make their calls fail "
            "with EINTR");
  AddChoice(
      record, "--source", options.source, {"auto", "signal", "timer", "perf"},
      "Where ticks come from; auto takes the most accurate that is allowed");
  AddChoice(record, "--unwinder", options.unwinder, {"auto", "fp", "libunwind"},
            "How stacks are walked");
  const auto add_seconds = [&](const char* flag, double& seconds, double least,
                               const char* help) {
    constexpr double kYear = 365 * 86'400;
    record.add_option(flag, seconds, help)
        ->type_name("SECONDS")
        ->check(CLI::Range(least, kYear).description(""));
  };
  add_seconds("--delay", request.delay, 0, "Start sampling after this long");
  add_seconds("--duration", request.duration, 0.001,
              "Save after this long; the program runs on");
  add_seconds("--every", request.every, 0.1,
              "Save numbered files this often, each for its own time");
  record
      .add_option("--max-frames", options.max_frames,
                  "Deeper stacks lose their outer part")
      ->type_name("N")
      ->capture_default_str();
  record.add_flag("--keep-times", options.keep_times,
                  "Keep each sample's time, for views with a time axis");
  record.add_flag("-q,--quiet", request.is_quiet,
                  "Print only warnings and errors");
  return &record;
}

void AddReport(CLI::App& app, ReportRequest& request) {
  CLI::App& report =
      *app.add_subcommand("report", "Print a profile, or convert it");
  report.footer(kReportExamples);
  report.add_option("FILE", request.input, "A pprof or folded file")
      ->required();
  AddOutputs(report, request.outputs);
  report
      .add_option("--focus", request.focus,
                  "Keep only stacks with a matching function")
      ->type_name("REGEX");
  report
      .add_option("--ignore", request.ignore,
                  "Drop stacks with a matching function")
      ->type_name("REGEX");
  CLI::Option* base = report
                          .add_option("--base", request.base,
                                      "Compare with this earlier profile")
                          ->type_name("FILE");
  report
      .add_option("--lines", request.lines,
                  "List the hot source lines of matching functions")
      ->type_name("REGEX")
      ->excludes(base);
  report
      .add_option("--symbols", request.symbol_folders,
                  "Look here for programs and debug files, by build id")
      ->type_name("DIR")
      ->allow_extra_args(false)
      ->check(CLI::ExistingDirectory.description(""));
}

int Run(int argc, char** argv) {
  CLI::App app("Records, reads and converts CPU profiles.", "tickwalk");
  app.set_version_flag("--version", "tickwalk " TICKWALK_VERSION);
  app.footer(kExamples);
  app.require_subcommand(1);
  RecordRequest recording;
  ReportRequest reporting;
  const CLI::App* record = AddRecord(app, recording);
  AddReport(app, reporting);

  // A program's arguments stay away from the parser, which would split "[a,b]".
  char** const end = argv + argc;
  char** const dashes = argc > 1 && argv[1] == record->get_name()
                            ? std::find(argv, end, std::string_view("--"))
                            : end;
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
    if (dashes != end)
      recording.command.insert(recording.command.end(),
                               dashes + (recording.command.empty() ? 1 : 0),
                               end);
    if (record->parsed() && recording.command.empty())
      throw CLI::RequiredError("-- PROGRAM");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (record->parsed()) return RunRecord(recording);

  const Status status = GuardedCall([&] { return RunReport(reporting); });
  if (!status.ok()) std::cerr << "tickwalk: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace tickwalk::internal

int main(int argc, char** argv) { return tickwalk::internal::Run(argc, argv); }
