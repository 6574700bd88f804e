#include "analysis/blame.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "analysis/thread_dump.h"
#include "analysis/time_filter.h"
#include "analysis/values.h"
#include "formats/gzip.h"
#include "formats/pprof.h"
#include "ledger/holder_log.h"
#include "model/profile_editor.h"
#include "process/peers.h"
#include "session/lock_labels.h"

namespace tickwalk::internal {
namespace {

using namespace std::chrono_literals;
using Milliseconds = std::map<std::string, double>;

// A wall-clock profile. A thread's id is its process's, plus up to 9.
class Scene {
 public:
  Scene() { data.quantity.type = "wall"; }

  void Run(ThreadId thread, int from, int to, const char* function) {
    for (int end = from + 1; end <= to; ++end)
      Add(thread, end - 1, end, function, ThreadState::kUser);
  }
  void Wait(ThreadId thread, int from, int to, const char* function,
            const char* lock = nullptr, Holder holder = {}) {
    Add(thread, from, to, function, ThreadState::kWaiting, lock, holder);
  }
  Scene& Blamed() {
    Blame(data, {}).Write(data);
    return *this;
  }
  Milliseconds Weigh(const char* value) const {
    Milliseconds by_function;
    const std::vector<Weight> weights = WeightsOf(data, value);
    for (size_t i = 0; i < weights.size(); ++i) {
      const ProfileData::Location& location =
          data.locations[data.stacks[data.samples[i].stack][0]];
      if (weights[i] != 0)
        by_function[data.functions[location.lines[0].function].name] +=
            static_cast<double>(weights[i]) / 1e6;
    }
    return by_function;
  }

  ProfileData data;

 private:
  void Add(ThreadId thread, int from, int to, const char* function,
           ThreadState state, const char* lock = nullptr, Holder holder = {}) {
    ProfileData::Context context = {.thread = thread,
                                    .thread_name = {},
                                    .process = thread / 10 * 10,
                                    .thread_state = state};
    if (lock != nullptr) context.labels = {{"lock", lock}};
    const uint32_t location = editor_.LocationNamed(function);
    editor_.AddSample({&location, 1}, context, 1,
                      Nanos((to - from) * 1ms).count(), to * 1ms);
    data.timeline.back().holder = holder;
    data.stats.duration = std::max<Nanos>(data.stats.duration, to * 1ms);
  }

  ProfileEditor editor_{data};
};

TEST(HolderLog, CutsAWaitHalfwayBetweenLooks) {
  HolderLog log;
  const TimePoint start;
  for (const auto& [time, id] :
       {std::pair(1, 7), {3, 7}, {5, 8}, {7, 9}, {9, 9}})
    log.Add(start + time * 1ms, Holder::Thread(static_cast<uint64_t>(id)),
            /*is_lasting=*/false);
  std::vector<std::tuple<int64_t, uint32_t, bool>> pieces;
  const auto take = [&](TimePoint /*end*/, Nanos length, Holder holder) {
    pieces.emplace_back(length / 1ms, holder.id,
                        holder.kind == Holder::Kind::kBriefThread);
  };
  log.Split(start + 2ms, 2ms, take);
  log.Split(start + 10ms, 8ms, take);
  EXPECT_EQ(pieces, (decltype(pieces){{1, 7, true},
                                      {1, 7, false},
                                      {1, 7, false},
                                      {1, 7, true},
                                      {2, 8, true},
                                      {1, 9, true},
                                      {2, 9, false},
                                      {1, 9, true}}));
}

TEST(Blame, FindsASleepWhoseEndHoldsABriefStretch) {
  Scene scene;
  scene.Wait(11, 0, 42, "sleep");
  scene.Run(11, 40, 41, "unlock");
  scene.Wait(12, 0, 40, "wait", "m", Holder::Thread(11));
  EXPECT_EQ(scene.Blamed().Weigh("blocking"), (Milliseconds{{"sleep", 40}}));
}

TEST(Blame, GoesToWhatTheHolderDidMeanwhileAndNotToItsUnlock) {
  Scene scene;
  scene.Run(11, 0, 10, "before");
  scene.Run(11, 10, 40, "compute");
  scene.Wait(11, 40, 60, "sleep");
  scene.Run(11, 60, 70, "unlock");
  for (const ThreadId waiter : {12U, 13U})
    scene.Wait(waiter, 10, 60, "wait", "m", Holder::Thread(11));
  scene.Wait(14, 0, 70, "idle", "condition");
  EXPECT_EQ(scene.Blamed().Weigh("blocking"),
            (Milliseconds{{"compute", 60}, {"sleep", 40}}));

  KeepStretch(scene.data, 30ms, 45ms);
  EXPECT_EQ(scene.Weigh("blocking"),
            (Milliseconds{{"compute", 20}, {"sleep", 10}}));
}

TEST(Blame, FollowsAChainToItsEndAndLeavesACycle) {
  Scene scene;
  scene.Run(11, 0, 20, "root");
  scene.Wait(12, 0, 20, "middle", "inner", Holder::Thread(11));
  scene.Wait(13, 0, 20, "last", "outer", Holder::Thread(12));
  scene.Wait(14, 0, 5, "left", "a", Holder::Thread(15));
  scene.Wait(15, 0, 5, "right", "b", Holder::Thread(14));
  EXPECT_EQ(
      scene.Blamed().Weigh("blocking"),
      (Milliseconds{{"root", 20}, {"middle", 20}, {"left", 5}, {"right", 5}}));
  EXPECT_EQ(scene.Weigh("root_blocking"),
            (Milliseconds{{"root", 40}, {"left", 5}, {"right", 5}}));
}

TEST(Blame, NamesNoStackThatItHasNotSeenInsideTheHold) {
  Scene scene;
  scene.Run(11, 0, 10, "other");
  scene.Wait(12, 4, 5, "wait", "m", {11, Holder::Kind::kBriefThread});
  scene.Wait(12, 20, 30, "wait", "n", Holder::Thread(11));
  scene.Run(20, 0, 10, "one");
  scene.Run(21, 0, 10, "another");
  scene.Wait(13, 0, 7, "read", "pipe", {20, Holder::Kind::kProcess});
  EXPECT_EQ(scene.Blamed().Weigh("blocking"),
            (Milliseconds{{Blame::kBriefName, 1},
                          {Blame::kUnsampledName, 10},
                          {Blame::kSomeThreadName, 7}}));
}

TEST(Blame, AddsUpToTheWaitsWhenTicksComeLateAndOutOfOrder) {
  std::mt19937 random(25);
  Scene scene;
  double waited = 0;
  for (ThreadId thread = 11; thread < 16; ++thread) {
    for (int time = 0, end = 0; time < 20'000; time = end) {
      end = time + 1 + static_cast<int>(random() % 40);
      const ThreadId holder = 11 + random() % 6;
      if (random() % 2 == 0) {
        scene.Run(thread, time, end, "run");
        continue;
      }
      scene.Wait(thread, time, end, "wait", random() % 2 == 0 ? "a" : "b",
                 Holder::Thread(holder));
      waited += end - time;
    }
  }
  std::multimap<Nanos, ProfileData::Tick> by_arrival;
  for (const ProfileData::Tick& tick : scene.data.timeline)
    by_arrival.emplace(tick.time + random() % 2000 * 1ms, tick);
  Blame blame;
  for (const auto& [time, tick] : by_arrival) blame.Add(scene.data, tick);
  blame.Write(scene.data);
  for (const char* value : {"blocking", "root_blocking"}) {
    double sum = 0;
    for (const auto& [function, time] : scene.Weigh(value)) sum += time;
    EXPECT_NEAR(sum, waited, 0.01) << value;
  }
}

// Process 10 starts 20 and 30, and then 40. A second thread of 20 works while
// its first waits for a lock.
void AddBuild(Scene& scene) {
  scene.data.parents = {{20, 10}, {30, 10}, {40, 10}};
  const Holder any_child = {10, Holder::Kind::kChildren};
  scene.Run(10, 0, 20, "plan");
  scene.Wait(10, 20, 100, "reap", "child", any_child);
  scene.Wait(10, 100, 300, "reap", "child", any_child);
  scene.Run(10, 300, 320, "plan");
  scene.Wait(10, 320, 400, "reap", "child", any_child);
  scene.Run(30, 20, 100, "quick");
  scene.Run(20, 20, 60, "parse");
  scene.Wait(20, 60, 200, "lock", "m", Holder::Thread(21));
  scene.Run(20, 200, 300, "emit");
  scene.Run(21, 50, 200, "optimize");
  scene.Run(21, 200, 280, "clean");
  scene.Run(40, 320, 400, "link");
}

TEST(CriticalPath, FollowsChildrenAndLocksAndSurvivesSaving) {
  Scene made;
  AddBuild(made);
  std::string packed;
  WritePprof(made.Blamed().data,
             [&](std::string_view piece) { packed += piece; });
  Scene scene;
  std::string unpacked;
  ASSERT_TRUE(Gunzip(packed, 1 << 20, &unpacked).ok());
  ASSERT_TRUE(ReadPprof(unpacked, &scene.data).ok());
  EXPECT_EQ(scene.Weigh("blocking"), made.Weigh("blocking"));

  KeepCriticalPath(scene.data, Nanos(), Nanos::max());
  EXPECT_EQ(scene.Weigh("wall"), (Milliseconds{{"plan", 40},
                                               {"parse", 30},
                                               {"optimize", 150},
                                               {"emit", 100},
                                               {"link", 80}}));
  std::vector<std::string> steps;
  for (const ProfileData::Step& step : scene.data.critical_path)
    steps.push_back(step.functions + ' ' + step.lock);
  EXPECT_THAT(steps, testing::ElementsAre("plan ", "parse ", "optimize m",
                                          "emit child", "plan ", "link child"));
}

TEST(CriticalPath, EndsInADeadlock) {
  Scene scene;
  scene.Run(10, 0, 50, "start");
  scene.Wait(10, 50, 200, "left", "a", Holder::Thread(11));
  scene.Wait(11, 40, 200, "right", "b", Holder::Thread(10));
  EXPECT_THAT(
      MakeThreadDump(scene.data, 10, {{10, "", 10}, {11, "", 10}}).deadlocks,
      testing::ElementsAre(testing::ElementsAre(10, 11)));
  KeepCriticalPath(scene.data, Nanos(), Nanos::max());
  EXPECT_EQ(scene.data.total_weight, Nanos(200ms).count());
}

TEST(ThreadDump, SeesNoDeadlockWhereALockChangedHands) {
  Scene scene;
  scene.Wait(10, 0, 90, "left", "a", Holder::Thread(12));
  scene.Wait(10, 90, 100, "left", "a", Holder::Thread(11));
  scene.Wait(11, 0, 100, "right", "b", Holder::Thread(10));
  EXPECT_THAT(
      MakeThreadDump(scene.data, 10, {{10, "", 10}, {11, "", 10}}).deadlocks,
      testing::IsEmpty());
}

TEST(LockLabels, StayFewButKeepALockThatCostsMuch) {
  LockLabels labels;
  const AddressMap map;
  const auto label_of = [&](uint64_t address) {
    const Awaited awaited = {
        {.kind = Awaited::Kind::kVariable, .address = address}, {}};
    return labels.LabelOf({.time = {}, .charge = {1ms}, .awaited = &awaited},
                          map);
  };
  std::set<std::string> given;
  for (uint64_t address = 1; address < 100'000; ++address) {
    given.insert(label_of(8 * address));
    if (address > 90'000 && address % 10 == 0) given.insert(label_of(1));
  }
  EXPECT_LT(given.size(), 1010U);
  EXPECT_THAT(given, testing::IsSupersetOf({"0x1", LockLabels::kOtherName}));
}

TEST(Peers, BlameOnlyALockThatConflicts) {
  const auto info = [](const char* lock) {
    return std::string("pos:\t0\nflags:\t02\nlock:\t1: ") + lock + '\n';
  };
  const Awaited reader = {{Awaited::Kind::kRangeLock, 0, 10, 19}, {}};
  EXPECT_TRUE(
      StandsInTheWay(reader, info("POSIX  ADVISORY  WRITE 7 08:01:5 19 30")));
  EXPECT_TRUE(
      StandsInTheWay(reader, info("OFDLCK ADVISORY  WRITE -1 08:01:5 0 EOF")));
  EXPECT_FALSE(
      StandsInTheWay(reader, info("POSIX  ADVISORY  WRITE 7 08:01:5 20 EOF")));
  EXPECT_FALSE(
      StandsInTheWay(reader, info("POSIX  ADVISORY  READ 7 08:01:5 0 EOF")));
  EXPECT_FALSE(
      StandsInTheWay(reader, info("FLOCK  ADVISORY  WRITE 7 08:01:5 0 EOF")));
}

}  // namespace
}  // namespace tickwalk::internal
