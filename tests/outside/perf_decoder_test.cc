#include "outside/perf_decoder.h"

#include <gmock/gmock.h>

#include "platform/linux/register_layout.h"
#include "support/outside.h"

namespace tickwalk::internal {
namespace {

// No process has these ids, so nothing comes from /proc.
constexpr uint32_t kShell = 5'000'000;
constexpr uint32_t kChild = 5'000'001;

// Writes records as perf_event_open(2) lays them out. Times are in
// microseconds.
class PerfRecords : public testing::Test {
 protected:
  PerfRecords() {
    outside.reporter.AddThread({kShell, kShell, "shell"}, /*is_new=*/false);
  }

  static uint64_t Ids(uint64_t first, uint64_t second) {
    return first | second << 32;
  }
  void Put(uint32_t type, uint16_t flags, std::vector<uint64_t> words) {
    words.insert(words.begin(),
                 type | uint64_t{flags} << 32 | (words.size() + 1) * 8 << 48);
    decoder.Decode(
        {reinterpret_cast<const char*>(words.data()), words.size() * 8},
        /*is_of_samples=*/true);
  }
  void Switch(uint32_t id, uint64_t time, bool is_on) {
    Put(PERF_RECORD_SWITCH, is_on ? 0 : PERF_RECORD_MISC_SWITCH_OUT,
        {Ids(id, id), time * 1000});
  }
  void Task(uint32_t type, uint64_t time) {
    Put(type, 0,
        {Ids(kChild, kShell), Ids(kChild, kShell), time * 1000,
         type == PERF_RECORD_FORK ? Ids(kShell, kShell) : Ids(kChild, kChild),
         time * 1000});
  }
  void ExecCc(uint64_t time) {
    Put(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
        {Ids(kChild, kChild), 'c' << 8 | 'c', Ids(kChild, kChild),
         time * 1000});
  }
  void Tick(uint32_t id, uint64_t time) {
    std::vector<uint64_t> words = {Ids(id, id), time * 1000, 0,
                                   PERF_SAMPLE_REGS_ABI_64};
    words.resize(words.size() + kRegisterLayout.registers.size() + 1);
    Put(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, words);
  }

  // Each sample's thread, kind and weight.
  std::vector<std::string> TakeSamples() {
    const RawProfile raw = outside.session.TakeWindow(std::nullopt);
    std::vector<std::string> lines;
    for (const ProfileData::Sample& sample : raw.data->samples) {
      const ProfileData::Context& context = raw.data->contexts[sample.context];
      const auto& outermost =
          raw.data->locations[raw.data->stacks[sample.stack].back()].lines;
      const char* state =
          kThreadStateNames[static_cast<int>(context.thread_state)];
      lines.push_back(context.thread_name + ' ' +
                      (*state != 0
                           ? state
                           : raw.data->functions[outermost[0].function].name) +
                      (context.is_estimated ? " ~" : " ") +
                      std::to_string(sample.weight / 1000));
    }
    return lines;
  }

  test::Outside outside;
  PerfDecoder decoder{outside.options.period, outside.reporter};
};

TEST_F(PerfRecords, AccountForAChildFromItsForkToItsExit) {
  Task(PERF_RECORD_FORK, 0);
  ExecCc(100);
  Tick(kChild, 1100);
  Switch(kChild, 1600, false);
  Switch(kChild, 9000, true);
  Tick(kChild, 9500);
  Tick(kChild, 12'500);
  Task(PERF_RECORD_EXIT, 12'800);
  EXPECT_THAT(TakeSamples(),
              testing::ElementsAre("cc user ~3000", "cc system ~2000",
                                   "cc [unsampled] 300"));
  EXPECT_EQ(outside.reporter.FindProcess(kChild), nullptr);
  EXPECT_EQ(outside.processes.table().threads.size(), 1U);
}

TEST_F(PerfRecords, ChargeNothingFromBeforeSamplingBegan) {
  outside.reporter.set_sampling(false);
  Switch(kShell, 0, true);
  Task(PERF_RECORD_FORK, 0);
  Switch(kChild, 0, true);
  Task(PERF_RECORD_EXIT, 5000);
  outside.reporter.set_sampling(true);
  decoder.Restart(TimePoint(std::chrono::milliseconds(50)));
  Tick(kShell, 51'000);
  EXPECT_THAT(TakeSamples(), testing::ElementsAre("shell user 1000"));
}

TEST_F(PerfRecords, CountALossOnce) {
  Switch(kShell, 0, true);
  Put(PERF_RECORD_LOST, 0, {0, 7, Ids(kShell, kShell), 7'000'000});
  Tick(kShell, 8000);
  EXPECT_THAT(TakeSamples(),
              testing::ElementsAre("shell user 1000", " [lost] 7000"));
}

TEST_F(PerfRecords, ChargeNothingAfterATurnIsForgotten) {
  Switch(kShell, 0, true);
  Tick(kShell, 1000);
  decoder.ForgetTurn(kShell, TimePoint(std::chrono::milliseconds(1)));
  decoder.ForgetTurn(kChild, TimePoint(std::chrono::milliseconds(1)));
  decoder.Flush(TimePoint(std::chrono::seconds(1)));
  EXPECT_THAT(TakeSamples(), testing::ElementsAre("shell user 1000"));
}

TEST_F(PerfRecords, LeaveAProcessToAnotherSourceAndTakeItOver) {
  bool is_inside = true;
  outside.reporter.is_sampled_otherwise = [&](uint64_t) { return is_inside; };
  Switch(kShell, 0, true);
  Tick(kShell, 30'000);
  is_inside = false;
  Tick(kShell, 31'000);
  EXPECT_THAT(TakeSamples(), testing::ElementsAre("shell user 1000"));
}

}  // namespace
}  // namespace tickwalk::internal
