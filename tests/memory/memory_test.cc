// Memory runs out at every possible point. It is a program of its own, since it
// replaces the allocator: that way C libraries are short of memory too.
#include <dlfcn.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tickwalk/tickwalk_c.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <thread>

#include "support/helpers.h"
#include "support/profiles.h"
#include "unwind/stack_copy.h"

namespace {

// Only the thread under test counts and fails, unless `fails_everywhere` is
// set.
constinit thread_local int64_t allocations_until_failure = -1;
constinit thread_local bool keeps_failing = false;
constinit thread_local bool has_failed = false;
constinit std::atomic<bool> fails_everywhere{false};
constinit thread_local size_t largest_allocation = 0;

bool MustFail() {
  if (allocations_until_failure > 0) --allocations_until_failure;
  if (allocations_until_failure != 0 && !fails_everywhere) return false;
  if (!keeps_failing) allocations_until_failure = -1;
  errno = ENOMEM;
  return has_failed = true;
}

}  // namespace

// NOLINTBEGIN: these are the C library's names.
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);

void* malloc(size_t size) {
  largest_allocation = std::max(largest_allocation, size);
  return MustFail() ? nullptr : __libc_malloc(size);
}
void* calloc(size_t count, size_t size) {
  return MustFail() ? nullptr : __libc_calloc(count, size);
}
void* realloc(void* block, size_t size) {
  return MustFail() ? nullptr : __libc_realloc(block, size);
}
}
// NOLINTEND

namespace tickwalk::test {
namespace {

struct Shortage {
  // Makes the call with its Nth allocation failing.
  template <typename Call>
  auto operator()(Call call) const {
    struct Scope {
      ~Scope() { allocations_until_failure = -1; }
    } const scope;
    keeps_failing = is_lasting;
    allocations_until_failure = nth;
    return call();
  }

  int64_t nth;
  bool is_lasting;  // All later allocations fail too.
};

// Tries every N, each in a child of its own, until a run meets no failure.
void ForEveryAllocation(const std::function<bool(const Shortage&)>& holds) {
  constexpr int kNoFailure = 3;
  for (const bool is_lasting : {false, true}) {
    for (int64_t nth = 1;; ++nth) {
      const int status = InChild([&] {
        const bool is_right = holds({nth, is_lasting});
        if (is_right && !has_failed) _exit(kNoFailure);
        return is_right;
      });
      if (WIFEXITED(status) && WEXITSTATUS(status) == kNoFailure) {
        EXPECT_GT(nth, 1) << "the calls allocate nothing";
        break;
      }
      ASSERT_EQ(status, 0) << "at allocation " << nth
                           << (is_lasting ? " and on" : "");
    }
  }
}

bool IsWholeOrSaysWhy(const Status& status) {
  return status.ok() || (status.code() != StatusCode::kInvalidArgument &&
                         !status.message().empty());
}

// Work in a small library, so that naming it takes few allocations.
class Memory : public testing::Test {
 protected:
  static void* Load(const char* name) {
    return dlsym(
        dlopen((std::string(FIXTURES "/libplugin_") + name + ".so").c_str(),
               RTLD_NOW),
        "CallBack");
  }
  static void Spin(std::chrono::nanoseconds time) {
    static const auto spin = reinterpret_cast<void (*)(int)>(
        dlsym(dlopen(FIXTURES "/libplugin_small.so", RTLD_NOW), "Spin"));
    RepeatFor(time, [] { spin(1'000'000); });
  }
  static TickSample& TickAt(void* pc) {
    static TickSample tick;
    tick.pc = tick.frames[0] = pc;
    tick.frames_count = 1;
    tick.end = WalkEnd::kComplete;
    return tick;
  }
  static Profile SmallProfile() {
    void* function = Load("small");
    ProfileBuilder builder({.keep_times = true});
    EXPECT_TRUE(builder.Add(TickAt(function)).ok());
    return builder.Build();
  }

  static constexpr ProfilerOptions kOptions = {.rate_hz = 10'000,
                                               .max_frames = 1,
                                               .keep_times = true,
                                               .source = TickSource::kSignal};
};

// Freeing a larger block would make glibc keep all later ones of its size.
TEST_F(Memory, StartTakesNoLargeBlockFromTheHostsHeap) {
  Profiler profiler;
  largest_allocation = 0;
  ASSERT_TRUE(profiler.Start().ok());
  EXPECT_GT(largest_allocation, 0U);
  EXPECT_LT(largest_allocation, size_t{128} << 10);
}

// Gives the bytes that are copied, where all memory is readable and a walk
// reads one word.
size_t BytesCopiedToRead(size_t offset) {
  constexpr uintptr_t kSp = 0x100000;
  size_t bytes = 0;
  internal::StackCopy copy(
      kSp, [&](uintptr_t, void*, size_t size) { return bytes += size, size; });
  EXPECT_EQ(internal::StackReader(copy.Top()).Read(kSp + offset).has_value(),
            offset < 8 << 20);
  return bytes;
}

TEST_F(Memory, AStackIsCopiedOnlyAsFarAsItsWalkReadsAndNotIntoTheHostsHeap) {
  largest_allocation = 0;
  EXPECT_EQ(BytesCopiedToRead(64), size_t{8} << 10);
  EXPECT_EQ(BytesCopiedToRead(1 << 20), size_t{20} << 10);
  EXPECT_EQ(BytesCopiedToRead(8 << 20), size_t{8} << 10);
  EXPECT_LT(largest_allocation, size_t{128} << 10);
}

TEST_F(Memory, StartWorksOrSaysWhyAndCanBeTriedAgain) {
  for (const TickSource source : {TickSource::kAuto, TickSource::kSignal}) {
    ForEveryAllocation([source](const Shortage& shortage) {
      std::optional<Profiler> profiler;
      const Status status = shortage([&] {
        return profiler
            .emplace(ProfilerOptions{.symbolize = false, .source = source})
            .Start();
      });
      if (!status.ok() &&
          !profiler.emplace(ProfilerOptions{.symbolize = false}).Start().ok())
        return false;
      return IsWholeOrSaysWhy(status) && SpinUntil([&] {
               return Burn(1ms), profiler->Flush().stats().samples > 0;
             });
    });
  }
}

TEST_F(Memory, FlushAndStopKeepEverySample) {
  for (const auto take : {&Profiler::Flush, &Profiler::Stop}) {
    ForEveryAllocation([take](const Shortage& shortage) {
      ProfilerOptions options = kOptions;
      options.symbolize = false;  // Naming has a test of its own, below.
      Spin(1us);
      Profiler profiler(options);
      const auto start = OwnCpuTime();  // Sampling begins inside Start.
      if (!profiler.Start().ok()) return false;
      Spin(3ms);
      const Profile first = shortage([&] { return (profiler.*take)(); });
      const ProfileStats rest = profiler.Stop().stats();
      const auto sampled = first.stats().sampled_time + rest.sampled_time;
      const auto missed = first.stats().missed_time + rest.missed_time;
      return (first.status().ok() ? first.stats().duration > 0ns
                                  : has_failed) &&
             sampled + missed >= 3ms && sampled < OwnCpuTime() - start + 1ms;
    });
  }
}

TEST_F(Memory, SamplesSurviveAFailureToNameThem) {
  for (const char* variant : {"small", "compressed", "split"}) {
    void* function = Load(variant);
    ForEveryAllocation([function](const Shortage& shortage) {
      std::optional<ProfileBuilder> builder;
      uint64_t added = 0;
      const Profile first = shortage([&] {
        builder.emplace(ProfileBuilderOptions{.keep_times = true});
        added += builder->Add(TickAt(function)).ok() ? 1U : 0U;
        added += builder->Add(TickAt(static_cast<char*>(function) + 1)).ok()
                     ? 1U
                     : 0U;
        return builder->Build();
      });
      if (first.stats().samples + builder->Build().stats().samples != added)
        return false;
      // With no cause given, the names must be whole.
      return !first.status().ok() ||
             (CountOf(first, "CallBack") == static_cast<int64_t>(added) &&
              Serialized(first, Format::kText).find("Warning") ==
                  std::string::npos);
    });
  }
}

TEST_F(Memory, EachQueryOfAProfileIsWholeOrSaysWhy) {
  const TempFolder folder;
  const std::filesystem::path path = folder / "a.pb.gz";
  ASSERT_OK(SmallProfile().Save(path));
  ForEveryAllocation([&](const Shortage& shortage) {
    Profile profile;
    std::vector<Profile> parts(2);
    std::vector<FunctionChange> changes;
    uint64_t ticks = 0;
    const Status status = shortage([&] {
      Status step = Profile::Load(path, parts.data());
      parts[1] = parts[0];
      if (step.ok()) step = Profile::Merge(parts, &profile);
      if (step.ok())
        step = profile.Filter([](const auto&) { return true; }, &profile);
      if (step.ok()) step = profile.Compare(parts[0], &changes);
      if (step.ok())
        step = profile.ForEachSample(
            [&](const ProfileSample& sample) { ticks += sample.ticks; });
      return step;
    });
    return status.ok() ? ticks == 2 && !changes.empty()
                       : IsWholeOrSaysWhy(status);
  });
}

TEST_F(Memory, AlwaysOnAndTheFlightRecorderWorkOrSayWhy) {
  ContinuousOptions options;
  options.profiler.symbolize = false;
  options.callback = [](const Profile&) {};
  ForEveryAllocation([&](const Shortage& shortage) {
    return shortage([&] {
      ContinuousProfiler always_on;
      FlightRecorder recorder(1s, options.profiler);
      return IsWholeOrSaysWhy(always_on.Start(options)) &&
             IsWholeOrSaysWhy(recorder.Start()) &&
             IsWholeOrSaysWhy(recorder.Take().status()) &&
             IsWholeOrSaysWhy(always_on.Stop());
    });
  });
}

TEST_F(Memory, EachFormatIsWrittenWholeOrNotAtAll) {
  const Profile profile = SmallProfile();
  const TempFolder folder;
  for (const auto& [format, name] : {std::pair(Format::kFolded, "a.folded"),
                                     {Format::kText, "a.txt"},
                                     {Format::kPprof, "a.pb.gz"},
                                     {Format::kSpeedscope, "a.speedscope.json"},
                                     {Format::kCpuProfile, "a.cpuprofile"},
                                     {Format::kHtml, "a.html"}}) {
    const std::string whole = Serialized(profile, format);
    const std::filesystem::path path = folder / name;
    ForEveryAllocation([&](const Shortage& shortage) {
      std::ofstream(path) << "older";
      const Status status = shortage([&] { return profile.Save(path); });
      const bool is_right = IsWholeOrSaysWhy(status) &&
                            ReadFile(path) == (status.ok() ? whole : "older");
      return is_right && std::filesystem::remove(path) &&
             std::filesystem::is_empty(folder.path());
    });
  }
}

TEST_F(Memory, TheCoresCallsWorkOrSayWhy) {
  const TempFolder folder;
  const std::string path = folder.path();
  ForEveryAllocation([&](const Shortage& shortage) {
    static char code[3][8192];
    CodeDescription described =
        Described("a name too long to be stored inline", code[0], 5000);
    described.positions = {{0, 1}};
    const Sampler::Callback callback = [](const RegisterState&) {};
    bool is_right = true;
    const auto check = [&](const Status& status) {
      is_right = is_right && IsWholeOrSaysWhy(status);
      return status.ok();
    };
    shortage([&] {
      RegisterThread();
      RefreshModules();
      if (RegisterStack(code[2], sizeof code[2]))
        is_right = UnregisterStack(code[2]);
      const ScopedLabel label("key", "value");
      check(PrepareUnwinder(Unwinder::kAuto));
      EhFrameBuilder unwind;
      unwind.SetCfa(4, EhFrameBuilder::Register::kSp, 16);
      if (const auto data = unwind.Finish(5000); data.size() > 1)
        described.eh_frame = unwind.Finish(5000);
      check(StartJitDump(path));
      check(StartPerfMap());
      if (check(CodeCreated(std::move(described))) &&
          check(CodeMoved(code[0], code[1])))
        check(CodeDeleted(code[1]));
      check(StopPerfFiles());
      Sampler sampler(callback);
      is_right = check(sampler.Start()) == sampler.IsActive() && is_right;
    });
    unlink(("/tmp/perf-" + std::to_string(getpid()) + ".map").c_str());
    return is_right;
  });
}

TEST_F(Memory, TheCApiWorksOrSaysWhy) {
  const TempFolder folder;
  const std::string path = folder / "a.folded";
  ForEveryAllocation([&](const Shortage& shortage) {
    return shortage([&] {
      bool is_right = true;
      const auto check = [&](bool has_worked) {
        is_right = is_right && (has_worked || *tw_last_error() != '\0');
        return has_worked;
      };
      tw_runtime* runtime = tw_runtime_create();
      check(runtime != nullptr);
      tw_runtime_destroy(runtime);
      tw_sampler* sampler = tw_sampler_create([](const tw_registers*, void*) {},
                                              nullptr, nullptr);
      check(tw_sampler_start(sampler) == TW_OK);
      tw_sampler_destroy(sampler);
      static const char kCode[16] = {};
      const tw_code code = {sizeof code,
                            kCode,
                            8,
                            "a name too long to be stored inline",
                            nullptr,
                            nullptr,
                            nullptr,
                            0,
                            nullptr,
                            0,
                            TW_CODE_STUB,
                            0,
                            nullptr,
                            0,
                            nullptr};
      if (check(tw_code_created(&code) == TW_OK) &&
          check(tw_code_moved(kCode, kCode + 8) == TW_OK))
        check(tw_code_deleted(kCode + 8) == TW_OK);
      tw_profiler_options options = {};
      options.struct_size = sizeof options;
      options.symbolize_later = 1;
      tw_profiler* profiler = tw_profiler_create(&options);
      check(tw_profiler_start(profiler) == TW_OK);
      tw_profile_destroy(tw_profiler_flush(profiler));
      tw_profile* profile = tw_profiler_stop(profiler);
      check(tw_profile_status(profile) == TW_OK);
      check(tw_profile_save(profile, path.c_str()) == TW_OK);
      check(tw_profile_serialize(
                profile, TW_FORMAT_PPROF, [](const char*, size_t, void*) {},
                nullptr) == TW_OK);
      tw_profile_destroy(profile);
      tw_profiler_destroy(profiler);
      return is_right;
    });
  });
}

TEST_F(Memory, TheHelperThreadsOutlastAShortageAndLoseNoTime) {
  Spin(1us);
  Profiler profiler(kOptions);
  ASSERT_OK(profiler.Start());
  fails_everywhere = true;
  Spin(200ms);
  fails_everywhere = false;
  Spin(50ms);
  const Profile profile = profiler.Stop();
  EXPECT_GT(profile.stats().sampled_time + profile.stats().missed_time, 249ms);
  EXPECT_GT(CountOf(profile, "Spin"), 200);
}

TEST_F(Memory, WithNoDescriptorToSpareSamplesStayAndTheStatusSaysWhy) {
  void* function = Load("small");
  EXPECT_EQ(InChild([function] {
              ProfileBuilder builder;
              const rlimit none = {};
              if (!builder.Add(TickAt(function)).ok() ||
                  setrlimit(RLIMIT_NOFILE, &none) != 0)
                return false;
              const Profile profile = builder.Build();
              return profile.stats().samples == 1 &&
                     profile.status().message().find("descriptor") !=
                         std::string::npos;
            }),
            0);
}

// The program and the C library are named here, with all of their debug data.
TEST(AddressLimit, FromNothingSpareToPlentyTheHostLivesAndKeepsItsSamples) {
  constexpr int kNamed = 3;
  const TempFolder folder;
  const std::filesystem::path paths[] = {
      folder / "a.html", folder / "a.cpuprofile", folder / "a.speedscope.json",
      folder / "a.pb.gz"};
  std::map<int, int> outcomes;
  for (const auto take : {&Profiler::Flush, &Profiler::Stop}) {
    for (rlim_t spare = 0; spare < 200 << 20;
         spare += spare / 3 + (256 << 10)) {
      const int status = InChild([&] {
        Profiler profiler;
        if (!profiler.Start().ok()) return false;
        Burn(60ms);
        rlimit limit = {0, RLIM_INFINITY};
        std::ifstream("/proc/self/statm") >> limit.rlim_cur;
        limit.rlim_cur =
            limit.rlim_cur * static_cast<rlim_t>(getpagesize()) + spare;
        setrlimit(RLIMIT_AS, &limit);
        const Profile first = (profiler.*take)();
        bool is_right = true;
        for (const std::filesystem::path& path : paths)
          is_right &= IsWholeOrSaysWhy(first.Save(path));
        limit.rlim_cur = RLIM_INFINITY;
        setrlimit(RLIMIT_AS, &limit);
        if (!is_right ||
            first.stats().samples + profiler.Stop().stats().samples == 0)
          return false;
        if (first.status().ok()) _exit(CountOf(first, "Burn") > 0 ? kNamed : 1);
        return true;
      });
      ASSERT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) != 1)
          << spare << " bytes: " << status;
      ++outcomes[WEXITSTATUS(status)];
    }
  }
  EXPECT_GT(outcomes[0], 0) << "no limit was low enough";
  EXPECT_GT(outcomes[kNamed], 0) << "no limit was high enough";
}

}  // namespace
}  // namespace tickwalk::test
