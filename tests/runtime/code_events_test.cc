#include <gmock/gmock.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <iterator>
#include <random>
#include <regex>
#include <sstream>
#include <thread>

#include "runtime/code_index.h"
#include "support/helpers.h"
#include "support/profiles.h"

namespace tickwalk::test {
namespace {

using testing::HasSubstr;

// push rbp; mov rbp, rsp; call rdi; pop rbp; ret
constexpr uint8_t kCallsItsArgument[] = {0x55, 0x48, 0x89, 0xe5,
                                         0xff, 0xd7, 0x5d, 0xc3};
constexpr size_t kSize = sizeof kCallsItsArgument;

class CodeEvents : public testing::Test {
 protected:
  CodeEvents() {
    for (size_t i = 0; i < 4096; i += kSize)
      std::copy_n(kCallsItsArgument, kSize, page_ + i);
  }
  ~CodeEvents() override { munmap(page_, 4096); }
  static void Run(uint8_t* code, void (*callee)()) {
    reinterpret_cast<void (*)(void (*)())>(code)(callee);
  }

  uint8_t* page_ = static_cast<uint8_t*>(
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

// Code named for a witness calls only that one, so a wrong name shows in a
// stack.
template <int kId>
[[gnu::noinline]] void Witness() {
  Burn(50us);
  asm volatile("" ::"r"(kId));
}

void ExpectNamesToMatchWitnesses(const Profile& profile) {
  std::istringstream lines(Serialized(profile));
  for (std::string line; std::getline(lines, line);) {
    const size_t witness = line.find("::Witness<");
    if (witness == std::string::npos) continue;
    EXPECT_THAT(line, HasSubstr(std::string(";code ") + line[witness + 10] +
                                ";void tickwalk::test::"));
  }
  EXPECT_GT(CountOf(profile, "::Witness<"), 100);
}

TEST_F(CodeEvents, NoSampleGetsTheNameOfOtherCodeAtItsAddress) {
  std::vector<TickSample> ticks(3000);
  size_t tick_count = 0;
  Sampler sampler([&](const RegisterState& registers) {
    if (tick_count < ticks.size()) ticks[tick_count++].Init(registers);
  });
  Profiler profiler;
  ASSERT_OK(profiler.Start());
  ASSERT_OK(sampler.Start());
  void (*const witnesses[])() = {Witness<0>, Witness<1>, Witness<2>, Witness<3>,
                                 Witness<4>};
  std::mt19937 random(1);
  for (int i = 0; i < 5000; ++i) {
    const size_t id = random() % std::size(witnesses);
    uint8_t* first = page_ + random() % 3 * kSize;
    uint8_t* second = page_ + random() % 3 * kSize;
    ASSERT_OK(
        CodeCreated(Described("code " + std::to_string(id), first, kSize)));
    Run(first, witnesses[id]);
    ASSERT_OK(CodeMoved(first, second));
    Run(second, witnesses[id]);
    ASSERT_OK(CodeDeleted(second));
  }
  sampler.Stop();
  ExpectNamesToMatchWitnesses(profiler.Stop());
  ProfileBuilder builder;  // Made after all the code is gone.
  for (size_t i = 0; i < tick_count; ++i) ASSERT_OK(builder.Add(ticks[i]));
  ExpectNamesToMatchWitnesses(builder.Build());
}

TEST_F(CodeEvents, KeepNoMemoryForCodeThatIsGone) {
  uintptr_t address = uintptr_t{1} << 40;
  const auto churn = [&address](int count) {
    for (int i = 0; i < count; ++i, address += 5000) {
      const auto* code = reinterpret_cast<const char*>(address);
      ASSERT_OK(CodeCreated(
          Described("function " + std::to_string(address), code, 100)));
      ASSERT_OK(CodeMoved(code, code + 2500));
      ASSERT_OK(CodeDeleted(code + 2500));
    }
  };
  Profiler profiler;
  ASSERT_OK(profiler.Start());
  churn(10'000);
  const size_t before = mallinfo2().uordblks;
  churn(100'000);
  EXPECT_LT(mallinfo2().uordblks, before + 500'000);
}

TEST_F(CodeEvents, GiveLinesAndInlinedFunctions) {
  CodeDescription code = Described("outer", page_, kSize);
  code.positions = {{0, 1}, {4, 30, 0, 1}, {6, 2}};
  code.inlined = {{"middle", "m.js", 10, -1}, {"inner", "i.js", 20, 0}};
  ASSERT_OK(CodeCreated(code));
  static TickSample tick;
  Run(page_, [] {
    InSignalHandler(
        [](const RegisterState& registers) { tick.Init(registers); });
  });
  ProfileBuilder builder;
  ASSERT_OK(builder.Add(tick));
  EXPECT_EQ(CountOf(builder.Build(), ";outer;middle;inner;"), 1);
  ASSERT_OK(CodeDeleted(page_));
}

TEST_F(CodeEvents, NameWhatIsWrongAndSamplingGoesOn) {
  Profiler profiler;
  ASSERT_OK(profiler.Start());
  ASSERT_OK(CodeCreated(Described("first", page_ + kSize, kSize)));
  ASSERT_OK(CodeCreated(Described("second", page_ + 3 * kSize, kSize)));
  EXPECT_THAT(CodeCreated(Described("other", page_, kSize + 1)).message(),
              HasSubstr("overlaps 'first'"));
  EXPECT_THAT(CodeMoved(page_ + kSize, page_ + 2 * kSize + 1).message(),
              HasSubstr("overlaps 'second'"));
  EXPECT_THAT(CodeMoved(page_, page_ + 64).message(),
              HasSubstr("cannot move unknown code"));
  EXPECT_THAT(CodeDeleted(page_ + kSize + 1).message(),
              HasSubstr("cannot delete unknown code"));
  EXPECT_THAT(CodeCreated(Described("empty", page_, 0)).message(),
              HasSubstr("size"));

  EhFrameBuilder unwind;
  unwind.SetCfa(1, EhFrameBuilder::Register::kSp, 16);
  std::vector<uint8_t> cut = unwind.Finish(kSize);
  cut.resize(cut.size() - 9);
  const std::vector<uint8_t> too_long = unwind.Finish(kSize + 1);
  unwind.SetCfa(0, EhFrameBuilder::Register::kSp, 8);
  for (const std::vector<uint8_t>& data :
       {cut, too_long, unwind.Finish(kSize), std::vector<uint8_t>(40, 7)}) {
    CodeDescription code = Described("bad", page_, kSize);
    code.eh_frame = data;
    EXPECT_THAT(CodeCreated(code).message(),
                HasSubstr("'bad': its unwind data is malformed"));
  }

  Run(page_ + kSize, [] { Burn(100ms); });
  EXPECT_GT(CountOf(profiler.Stop(), ";first;"), 50);
  ASSERT_OK(CodeDeleted(page_ + kSize));
  ASSERT_OK(CodeDeleted(page_ + 3 * kSize));
}

TEST_F(CodeEvents, AFullDiskClosesTheFileAndKeepsTheNames) {
  const TempFolder folder;
  EXPECT_THAT(StartJitDump(folder / "missing").message(),
              HasSubstr("No such file"));
  EXPECT_EQ(
      InChild([&] {
        signal(SIGXFSZ, SIG_IGN);
        const rlimit limit = {60, 60};
        Profiler profiler;
        if (!profiler.Start().ok() || !StartJitDump(folder.path()).ok() ||
            setrlimit(RLIMIT_FSIZE, &limit) != 0)
          return false;
        const Status failed = CodeCreated(Described("named", page_, kSize));
        const bool goes_on =
            CodeCreated(Described("later", page_ + kSize, kSize)).ok();
        Run(page_, [] { Burn(50ms); });
        return failed.code() == StatusCode::kIoError &&
               failed.message().find(".dump': File too large") !=
                   std::string::npos &&
               goes_on && CountOf(profiler.Stop(), ";named;") > 10 &&
               std::filesystem::file_size(
                   folder / ("jit-" + std::to_string(getpid()) + ".dump")) ==
                   40;
      }),
      0);
}

TEST_F(CodeEvents, ThePerfMapHasEarlierCodeAndOneLineForEachName) {
  ASSERT_OK(CodeCreated(
      Described("two\nlines", reinterpret_cast<void*>(0x1000), 16)));
  ASSERT_OK(StartPerfMap());
  EXPECT_EQ(StartPerfMap().code(), StatusCode::kAlreadyRunning);
  ASSERT_OK(CodeMoved(reinterpret_cast<void*>(0x1000),
                      reinterpret_cast<void*>(0x1008)));
  ASSERT_OK(CodeDeleted(reinterpret_cast<void*>(0x1008)));
  ASSERT_OK(StopPerfFiles());
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  EXPECT_EQ(ReadFile(path), "1000 10 two?lines\n1008 10 two?lines\n");
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace tickwalk::test
