#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "analysis/groups.h"
#include "base/guarded_call.h"
#include "cli/help.h"
#include "cli/terminal.h"
#include "cli/top.h"
#include "record/dump.h"
#include "record/record.h"
#include "sampling/tick_driver.h"
#include "views/report.h"

namespace tickwalk::internal {
namespace {

constexpr char kRecordExamples[] = R"(Examples:
  tickwalk record -- ./app ARGS                 top functions, and tickwalk.pb.gz
  tickwalk record -o cpu.html -- make -j8       a flame graph of all its processes
  tickwalk record --clock wall -- ./app         where threads wait, too
  tickwalk record --heap -- ./app               what it allocates and keeps, too
  tickwalk record -p PID --duration 30s         a process that is running
  tickwalk record --every 1m -- ./server        a file a minute
  tickwalk record --every 15s --push URL --tag service_name=shop -- ./server)";

constexpr char kReportExamples[] = R"(Examples:
  tickwalk report cpu.pb.gz                     top functions and a call tree
  tickwalk report cpu.pb.gz -o cpu.html         a flame graph
  tickwalk report cpu.pb.gz --lines ParseRow    a function's hot lines
  tickwalk report cpu.pb.gz --callers malloc    who calls a function
  tickwalk report *.pb.gz --label route=/a      one label's time in many files
  tickwalk report make.pb.gz --group-by process which process was slow
  tickwalk report make.pb.gz --critical-path    what the end had to wait for
  tickwalk report wall.pb.gz --value blocking   who made other threads wait
  tickwalk report web.pb.gz --span request --slowest 1   why some are slow
  tickwalk report new.pb.gz --base old.pb.gz    what changed
  tickwalk report prod.pb.gz --symbols debug/   names for a stripped program)";

constexpr char kExamples[] = R"(Examples:
  tickwalk record -- ./app ARGS
  tickwalk report tickwalk.pb.gz -o cpu.html
  tickwalk top -p PID
  tickwalk dump -p PID)";

void AddOutputs(CLI::App& command, std::vector<std::string>& outputs) {
  command
      .add_option("-o,--output", outputs,
                  "Write .pb.gz, .pprof, .html, .folded, .speedscope.json, "
                  ".cpuprofile or .txt")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

// `take` gets the index of the name that was chosen.
void AddNames(CLI::App& command, const char* flag,
              const std::vector<std::string>& names, const char* help,
              const std::function<void(size_t index)>& take) {
  command
      .add_option_function<std::string>(
          flag,
          [take, names](const std::string& name) {
            take(static_cast<size_t>(std::ranges::find(names, name) -
                                     names.begin()));
          },
          help)
      ->transform(CLI::IsMember(names, CLI::ignore_case).description(""))
      ->type_name(fmt::to_string(fmt::join(names, "|")));
}

// The names are in the enumeration's order.
template <typename Choice>
void AddChoice(CLI::App& command, const char* flag, Choice& choice,
               const std::vector<std::string>& names, const char* help) {
  AddNames(command, flag, names, help,
           [&choice](size_t index) { choice = static_cast<Choice>(index); });
}

void AddSource(CLI::App& record, RecordRequest& request) {
  std::vector<std::string> names = {"auto"};
  for (const TickDriver* driver : TickDrivers())
    names.emplace_back(driver->name);
  names.emplace_back("ptrace");
  AddNames(
      record, "--source", names,
      "Where ticks come from; ptrace stops threads, so auto never takes it",
      [&request](size_t index) {
        request.uses_ptrace = index > TickDrivers().size();
        if (!request.uses_ptrace)
          request.options.source = static_cast<TickSource>(index);
      });
}

template <typename Seconds>
CLI::Option* AddDuration(CLI::App& command, const char* flag, Seconds& seconds,
                         const char* help) {
  const std::map<std::string, double> units = {
      {"us", 1e-6}, {"ms", 1e-3}, {"s", 1},     {"m", 60},
      {"min", 60},  {"h", 3600},  {"d", 86'400}};
  return command.add_option(flag, seconds, help)
      ->type_name("TIME")
      ->transform(CLI::AsNumberWithUnit(units, CLI::AsNumberWithUnit::DEFAULT,
                                        "us|ms|s|m|h|d")
                      .description(""));
}

void AddLimitedDuration(CLI::App& command, const char* flag, double& seconds,
                        double least, const char* help) {
  constexpr double kYear = 365 * 86'400;
  AddDuration(command, flag, seconds, help)
      ->check(CLI::Range(least, kYear).description(""));
}

CLI::Option* AddProcesses(CLI::App& command, std::vector<int>& processes,
                          const char* help) {
  return command.add_option("-p,--pid", processes, help)
      ->type_name("PID[,PID]")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, INT32_MAX).description(""));
}

// What `record` and `top` share.
void AddSubject(CLI::App& record, RecordRequest& request) {
  record.positionals_at_end();
  record.add_option("PROGRAM", request.command,
                    "After --: the program and its arguments");
  AddProcesses(record, request.processes,
               "Profile these running processes instead");
  ProfilerOptions& options = request.options;
  options.fetch_debug_data = true;
  record
      .add_option("-F,--rate", options.rate_hz,
                  "Samples a second of each thread's time")
      ->type_name("HZ")
      ->capture_default_str()
      ->check(CLI::Range(1, 10'000).description(""));
  AddChoice(record, "--clock", options.clock, {"cpu", "wall"},
            "wall also shows where threads wait, without waking them");
  AddSource(record, request);
  AddLimitedDuration(
      record, "--duration", request.duration, 0.001,
      "Stop after this long, such as 500ms or 2m; the program runs on");
}

CLI::App* AddTop(CLI::App& app, RecordRequest& request) {
  CLI::App& top =
      *app.add_subcommand("top", "Show a live table of functions and threads");
  top.footer(
      "Keys: q quit, s sort, a all functions, / filter, p pause, w save the "
      "last minute");
  AddSubject(top, request);
  request.every = 0.5;
  AddLimitedDuration(top, "--every", request.every, 0.1,
                     "Show new figures this often; by default 500ms");
  return &top;
}

CLI::App* AddRecord(CLI::App& app, RecordRequest& request) {
  CLI::App& record =
      *app.add_subcommand("record", "Profile a program, or a running process");
  record.footer(kRecordExamples);
  AddSubject(record, request);
  AddOutputs(record, request.outputs);
  ProfilerOptions& options = request.options;
  record.add_flag(
      "--heap", options.heap,
      "Also sample allocations: what is live, the peak and the churn");
  record
      .add_option(
          "--heap-interval", options.heap_interval,
          "The mean bytes between those samples; 1 takes each allocation")
      ->type_name("BYTES")
      ->capture_default_str()
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->each(
          [&options](const std::string& /*unused*/) { options.heap = true; });
  AddChoice(record, "--unwinder", options.unwinder, {"auto", "fp", "libunwind"},
            "How stacks are walked");
  AddLimitedDuration(record, "--delay", request.delay, 0,
                     "Start sampling after this long");
  AddLimitedDuration(record, "--every", request.every, 0.1,
                     "Save numbered files this often, each for its own time");
  record
      .add_option("--max-frames", options.max_frames,
                  "Deeper stacks lose their outer part")
      ->type_name("N")
      ->capture_default_str();
  record.add_flag("--keep-times", options.keep_times,
                  "Keep each sample's time, for views with a time axis");
  record.add_flag("--keep-arguments", request.keeps_arguments,
                  "Save whole command lines; they may hold passwords");
  record.add_flag(
      "--wake-waiting-threads", options.wake_waiting_threads,
      "Where the system hides waits' stacks; calls can fail with EINTR");
  record.add_flag(
      "--paused", request.starts_paused,
      "Start with sampling off; SIGUSR1 turns it on, and SIGUSR2 off");
  record.add_flag("--outside", request.is_outside,
                  "Load nothing into the program, as with -p");
  record.add_flag("--kernel", request.wants_kernel_frames,
                  "Add the kernel's frames; needs privilege");
  record.add_flag("--wait-for-descendants", request.waits_for_descendants,
                  "Go on until they have ended too, as for a daemon");
  record
      .add_option_function<std::vector<std::string>>(
          "--tag",
          [&options](const std::vector<std::string>& tags) {
            for (const std::string& tag : tags) {
              const size_t equals = std::min(tag.find('='), tag.size());
              options.tags.Set(tag.substr(0, equals),
                               tag.substr(std::min(equals + 1, tag.size())));
            }
          },
          "A label for the whole profile; repeat it for more")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  CLI::Option* push = record
                          .add_option("--push", request.push_url,
                                      "Send profiles to this Pyroscope server; "
                                      "needs --tag service_name=NAME")
                          ->type_name("URL");
  record
      .add_option("--unsent", request.unsent_folder,
                  "Keep what cannot be pushed here, within 64 MiB")
      ->type_name("DIR")
      ->capture_default_str()
      ->needs(push);
  record.add_flag("-q,--quiet", request.is_quiet,
                  "Print only warnings and errors");
  return &record;
}

void AddSelection(CLI::App& report, SelectionRequest& request) {
  const auto add_pattern = [&](const char* flag, std::string& pattern,
                               const char* help) {
    report.add_option(flag, pattern, help)->type_name("REGEX");
  };
  add_pattern("--focus", request.focus,
              "Keep only stacks with a matching function");
  add_pattern("--ignore", request.ignore,
              "Drop stacks with a matching function");
  report.add_flag("--hide-runtime", request.hides_runtime,
                  "Leave out an interpreter's own native frames");
  add_pattern("--thread", request.thread,
              "Keep only threads with a matching name, or this id");
  add_pattern("--process", request.process,
              "Keep only processes with a matching command line, or this id");
  report
      .add_option("--label", request.labels,
                  "Keep only samples with this label")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  AddChoice(report, "--state", request.state,
            {"any", "user", "system", "running", "runnable", "waiting"},
            "Keep only the time that threads spent in this state");
  AddDuration(report, "--from", request.from,
              "Keep only samples from this time on; needs record --keep-times");
  AddDuration(report, "--to", request.to, "Keep only samples before this time");
  report
      .add_option("--span", request.span,
                  "Keep only the time inside spans of this name")
      ->type_name("NAME");
  report
      .add_option(
          "--slowest", request.slowest,
          "Keep only the slowest spans, and say how they differ from the rest")
      ->type_name("PERCENT")
      ->check(CLI::Range(1e-6, 100.0).description(""))
      ->transform([](const std::string& text) {
        return text.ends_with('%') ? text.substr(0, text.size() - 1) : text;
      });
  report.add_flag("--critical-path", request.is_critical_path,
                  "Keep only the time that the end of the run depended on");
}

void AddReport(CLI::App& app, ReportRequest& request) {
  CLI::App& report = *app.add_subcommand(
      "report", "Print profiles, or merge, compare or convert them");
  report.footer(kReportExamples);
  report
      .add_option("FILE", request.inputs,
                  "pprof, folded or `perf script` files, which are merged")
      ->required();
  AddOutputs(report, request.outputs);
  report
      .add_option("--value", request.value,
                  "Show this one of the profile's values, such as blocking")
      ->type_name("NAME");
  AddSelection(report, request.selection);
  CLI::Option* base =
      report
          .add_option(
              "--base", request.bases,
              "Compare with this earlier profile; repeat it to merge several")
          ->type_name("FILE")
          ->allow_extra_args(false);
  report
      .add_flag("--scale", request.scales_base,
                "First scale the base to the same total")
      ->needs(base);
  report
      .add_option("--fail-above", request.fail_above,
                  "Exit with 3 if the total grew by more than this")
      ->type_name("PERCENT")
      ->check(CLI::Range(0.0, 1e9).description(""))
      ->needs(base);
  std::vector<CLI::Option*> views = {
      report.add_flag("--json", request.is_json, "Print JSON, for scripts"),
      report.add_option("--group-by", request.grouping, kGroupings)
          ->type_name("WHAT")
          ->excludes(base),
      base};
  const auto add_listing = [&](const char* flag, std::string& pattern,
                               const char* help) {
    CLI::Option* listing =
        report.add_option(flag, pattern, help)->type_name("REGEX");
    for (CLI::Option* other : views) listing->excludes(other);
    views.push_back(listing);
  };
  add_listing("--callers", request.callers,
              "Show who calls matching functions, as an inverted tree");
  add_listing("--lines", request.lines,
              "List the hot source lines of matching functions");
  add_listing("--annotate", request.source,
              "Show the source of matching functions");
  add_listing("--disassemble", request.instructions,
              "Show the instructions of matching functions");
  report.add_flag(
      "--plumbing", request.keeps_plumbing,
      "Keep thread starts, libraries' inner frames and interpreters' own");
  report.add_flag("--full", request.is_full,
                  "Print whole names, every function and the whole call tree");
  report
      .add_option("--symbols", request.symbol_folders,
                  "Look here for programs and debug files, by build id")
      ->type_name("DIR")
      ->allow_extra_args(false)
      ->check(CLI::ExistingDirectory.description(""));
}

CLI::App* AddDump(CLI::App& app, DumpRequest& request,
                  std::vector<int>& processes) {
  CLI::App& dump = *app.add_subcommand(
      "dump",
      "Show what each thread of a process does now, and find deadlocks");
  AddProcesses(dump, processes, "The processes, which are not stopped")
      ->required();
  dump.add_flag("--json", request.is_json, "Print JSON, for scripts");
  dump.add_flag("--full", request.is_full,
                "Print whole names and paths, and list every thread");
  return &dump;
}

int Finish(const Status& status, Terminal& terminal) {
  status.ok() ? terminal.ShowStep("") : terminal.Say(status.message());
  return status.ok() ? 0 : 1;
}

std::vector<CommandHelp> DescribeCommands(CLI::App& app) {
  std::vector<CommandHelp> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    commands.push_back({command->get_name(),
                        command->get_description(),
                        command->get_footer(),
                        {}});
    for (const CLI::Option* option : command->get_options())
      commands.back().options.push_back(
          {option->get_name(/*positional=*/false, /*all_options=*/true),
           option->get_expected() != 0 && option->nonpositional()
               ? option->get_type_name()
               : "",
           option->get_description()});
  }
  return commands;
}

int Run(int argc, char** argv, Terminal& terminal) {
  CLI::App app("Shows where a program's time and memory go.", "tickwalk");
  app.set_version_flag("--version", "tickwalk " TICKWALK_VERSION);
  app.add_flag_callback(
      "--manual",
      [&] {
        terminal.Print(WriteManual(DescribeCommands(app)));
        throw CLI::Success();
      },
      "Print the manual page, in roff");
  app.footer(kExamples);
  app.require_subcommand(1);
  RecordRequest recording;
  RecordRequest watching;
  ReportRequest reporting;
  const CLI::App* record = AddRecord(app, recording);
  AddReport(app, reporting);
  const CLI::App* top = AddTop(app, watching);
  DumpRequest dumping;
  std::vector<int> dumped;
  const CLI::App* dump = AddDump(app, dumping, dumped);

  // A program's arguments stay away from the parser, which would split "[a,b]".
  char** const end = argv + argc;
  const bool has_subject =
      argc > 1 && (argv[1] == record->get_name() || argv[1] == top->get_name());
  RecordRequest& subject =
      has_subject && argv[1] == top->get_name() ? watching : recording;
  char** const dashes =
      has_subject ? std::find(argv, end, std::string_view("--")) : end;
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
    if (dashes != end)
      subject.command.insert(subject.command.end(),
                             dashes + (subject.command.empty() ? 1 : 0), end);
    if (has_subject && subject.command.empty() && subject.processes.empty())
      throw CLI::RequiredError("-p PID or -- PROGRAM");
    if (!subject.command.empty() && !subject.processes.empty())
      throw CLI::ExcludesError("--pid", "PROGRAM");
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return 0;
    if (const std::string word =
            SuggestWord(DescribeCommands(app), {argv + 1, dashes});
        !word.empty())
      terminal.Note(fmt::format("Did you mean '{}'?\n", word));
    return 2;
  }
  if (!recording.push_url.empty() && record->count("--output") == 0)
    recording.outputs.clear();
  if (record->parsed()) return RunRecord(recording, terminal);
  if (top->parsed()) return RunTop(watching, terminal);
  if (dump->parsed()) {
    int status = 0;
    for (const int process : dumped) {
      dumping.process = process;
      status |= Finish(RunDump(dumping, terminal), terminal);
    }
    return status;
  }
  bool has_grown = false;
  const int status =
      Finish(RunReport(reporting, terminal, &has_grown), terminal);
  return has_grown ? 3 : status;
}

}  // namespace
}  // namespace tickwalk::internal

int main(int argc, char** argv) {
  using namespace tickwalk::internal;
  Terminal terminal;
  int exit_status = 0;
  const tickwalk::Status status = GuardedCall([&] {
    exit_status = Run(argc, argv, terminal);
    return tickwalk::Status();
  });
  return status.ok() ? exit_status : Finish(status, terminal);
}
