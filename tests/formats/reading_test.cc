#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <protozero/pbf_writer.hpp>
#include <random>

#include "analysis/timeline.h"
#include "formats/gzip.h"
#include "formats/input_limits.h"
#include "formats/pprof.h"
#include "formats/read_profile.h"
#include "support/helpers.h"
#include "support/made_profile.h"
#include "support/profiles.h"
#include "views/text_report.h"

namespace tickwalk::test {
namespace {

using internal::ProfileData;
using testing::HasSubstr;
using testing::Not;

// What a file holds, in a format; or the error.
std::string Reread(const std::string& bytes, Format format = Format::kFolded) {
  const TempFolder folder;
  std::ofstream(folder / "in", std::ios::binary) << bytes;
  ProfileData data;
  const Status status = internal::ReadProfileFile(folder / "in", &data);
  return status.ok() ? Serialized(ProfileData::Wrap(std::move(data)), format)
                     : status.message();
}

Profile ProfileWithLabels(ProfilerOptions options) {
  Profiler profiler(options);
  EXPECT_TRUE(profiler.Start().ok());
  const VmStateScope state(VmState::kGuest);
  const ScopedLabel outer("route", "/outer");
  Burn(40ms);
  const ScopedLabel inner("route", std::string(200, 'x'));
  Burn(40ms);
  return profiler.Stop();
}

TEST(Pprof, ReadsBackToTheSameReportsWithOrWithoutTimes) {
  for (const bool keep_times : {false, true}) {
    const Profile profile = ProfileWithLabels({.keep_times = keep_times});
    EXPECT_EQ(ProfileData::Of(profile).timeline.size(),
              keep_times ? profile.stats().samples : 0);
    const std::string stored = Serialized(profile, Format::kPprof);
    for (const Format format :
         {Format::kText, Format::kFolded, Format::kSpeedscope,
          Format::kCpuProfile, Format::kHtml}) {
      EXPECT_EQ(Reread(stored, format), Serialized(profile, format));
    }
    const std::string report = Serialized(profile, Format::kText);
    EXPECT_THAT(report, HasSubstr("  route=/outer\n"));
    EXPECT_THAT(report, HasSubstr("  route=" + std::string(95, 'x') + "\n"));
    EXPECT_THAT(report, HasSubstr(", 1000 Hz asked"));
  }
}

TEST(Pprof, AFileFromEachReleaseReadsAsItDid) {
  for (const std::string name : {"/saved_by_0.1", "/saved_by_1d8ec26"}) {
    ProfileData data;
    ASSERT_OK(
        internal::ReadProfileFile(FIXTURE_SOURCES + name + ".pb.gz", &data));
    EXPECT_EQ(internal::WriteTextReport(data, {.keeps_plumbing = true}),
              ReadFile(FIXTURE_SOURCES + name + ".txt"));
  }
}

TEST(Pprof, ADamagedFileGivesAnErrorWithItsOffset) {
  const std::string stored =
      Serialized(MakeProfile({{{"main", "work"}, 3ms}}), Format::kPprof);
  EXPECT_THAT(Reread(stored.substr(0, stored.size() - 20)),
              HasSubstr("gzip data is cut short at offset"));
  std::string plain;
  ASSERT_OK(internal::Gunzip(stored, 1 << 20, &plain));
  EXPECT_EQ(Reread(plain), "main;work 3\n");
  EXPECT_THAT(Reread(plain.substr(0, plain.size() - 2)),
              HasSubstr("at offset"));
  EXPECT_THAT(
      Reread(std::string("\x7f"
                         "ELF\2\1\1\0\0",
                         9)),
      HasSubstr("at offset 0: it is cut short, or is not a pprof profile"));
  std::mt19937 random(1);
  int refused = 0;
  for (int i = 0; i < 20'000; ++i) {
    std::string damaged = plain;
    for (int j = 0; j < 1 + i % 3; ++j)
      damaged[random() % damaged.size()] = static_cast<char>(random());
    ProfileData data;
    internal::ReadPprof(damaged, &data).ok()
        ? static_cast<void>(
              Serialized(ProfileData::Wrap(std::move(data)), Format::kText))
        : static_cast<void>(++refused);
  }
  EXPECT_GT(refused, 1000);
}

TEST(Folded, ReadsFilesAsPeopleSaveThem) {
  EXPECT_EQ(Reread("\xef\xbb\xbfmain;operator new (int) 2\r\n\r\n  main;b\t1 "
                   "\r\nmain;operator new (int)  3\rmain;b 0.5\nmain;b 0.5"),
            "main;b 2\nmain;operator new (int) 5\n");
  EXPECT_THAT(Reread("a 1\r\n\r\na;b;cut"),
              HasSubstr("at line 3: expected 'outer;inner COUNT'"));
  EXPECT_THAT(Reread("a -1\n"), HasSubstr("at line 1"));
  EXPECT_THAT(Reread("a 1e300\n"), HasSubstr("too large"));
  EXPECT_THAT(Reread(""), HasSubstr("it is empty"));
}

TEST(Folded, SkipsCommentsAndKeepsOddNames) {
  EXPECT_EQ(Reread("# made in 2026\n#note\n#private;a\x01z 2\n"),
            "#private;a\\x01z 2\n");
}

TEST(Folded, KeepsFractionsThroughEveryFormat) {
  const std::string text = "main;a 0.3\nmain;b 0.1\n";
  EXPECT_EQ(Reread(text), text);
  EXPECT_EQ(Reread(Reread(text, Format::kPprof)), text);
  EXPECT_THAT(Reread(text, Format::kText),
              HasSubstr("75.0%   75.0%      0.3  a\n"));
  EXPECT_THAT(Reread(text, Format::kSpeedscope),
              HasSubstr(R"("weights":[0.3,0.1])"));
  EXPECT_THAT(Reread(text, Format::kCpuProfile),
              HasSubstr(R"("timeDeltas":[0,3,1])"));
  EXPECT_THAT(Reread(text, Format::kHtml),
              HasSubstr(R"("entries":[0,0,3,-1,1,0,1,-1],"scale":0.1)"));
}

TEST(Reading, NamesAnotherKindOfFile) {
  const uint64_t gperftools[] = {0, 3, 0, 10'000, 0, 0, 1, 0};
  EXPECT_THAT(
      Reread({reinterpret_cast<const char*>(gperftools), sizeof gperftools}),
      HasSubstr("gperftools' own format"));
  EXPECT_THAT(Reread("PERFILE2h"), HasSubstr("Linux perf's"));
  EXPECT_THAT(Reread(Serialized(Profile(), Format::kSpeedscope)),
              HasSubstr("JSON"));
}

TEST(Reading, SaysHowToConvertWhatOnlyOtherToolsRead) {
  EXPECT_THAT(
      Reread("heap profile: 1: 2 [ 3: 4] @ heapprofile\n1: 2 [3: 4] @ 0x1\n"),
      HasSubstr("go tool pprof -proto"));
  EXPECT_THAT(Reread("\xef\xbb\xbf{\r\n  \"$schema\": "
                     "\"https://www.speedscope.app/file-format-schema.json\"}"),
              HasSubstr("speedscope's JSON"));
  EXPECT_EQ(Reread("{closure};work 3\n"), "{closure};work 3\n");
}

TEST(PerfScript, IsReadWithEachKindOfLineEnd) {
  const std::vector<std::string> lines = {
      "# cmdline : perf record",
      "my worker 7/8 [001] 12.5: 200 cycles:u: ",
      "\t 4011A6 void f<int>(int (*)(int))+0x16 (/a b/app)",
      "\t 7f00 [unknown] (/lib/libc.so.6)",
      "\t 0 [unknown] ([unknown])",
      "",
      "app 9 12.6: 50 cycles:u:  4011a6 main+0x1 (/app (deleted))",
      "app 9 12.7: 999 page-faults:  4011a6 main+0x1 (/app)"};
  for (const char* end : {"\n", "\r\n", "\r", " \n\n"}) {
    std::string text;
    for (const std::string& line : lines) text += line + end;
    EXPECT_EQ(Reread(text),
              "[unknown];[libc.so.6];void f<int>(int (*)(int)) 200\nmain 50\n");
    EXPECT_THAT(Reread(text, Format::kText),
                testing::AllOf(HasSubstr("my worker (8)"),
                               HasSubstr("only cycles:u was read")));
  }
  EXPECT_THAT(Reread("app 9 12.6: cycles:\nnonsense\n"),
              HasSubstr("at line 2"));
}

// A file with the columns `first` and `last`, and a sample for each row.
std::string PprofWith(const std::vector<std::array<int64_t, 2>>& rows,
                      const char* last, int64_t period_ms) {
  using namespace internal::pprof;
  std::string bytes;
  protozero::pbf_writer profile(bytes);
  for (const char* text : {"", "first", last, "count", "cpu", "milliseconds"})
    profile.add_string(kStringTable, text);
  for (const auto& [field, type, unit] : {std::tuple(kSampleType, 1, 3),
                                          {kSampleType, 2, 3},
                                          {kPeriodType, 4, 5}}) {
    protozero::pbf_writer message(profile, field);
    message.add_int64(kType, type);
    message.add_int64(kUnit, unit);
  }
  profile.add_int64(kPeriod, period_ms);
  for (const auto& row : rows)
    protozero::pbf_writer(profile, kSample)
        .add_packed_int64(kValues, row.begin(), row.end());
  return bytes;
}

TEST(Pprof, OpensWithValuesThatCannotBeWeights) {
  const auto report = [](const std::string& bytes) {
    return Reread(bytes, Format::kText);
  };
  EXPECT_THAT(report(PprofWith({{3, 5}, {4, -1}}, "last", 1)),
              testing::AllOf(HasSubstr("7 count of first"),
                             HasSubstr("last has negative values")));
  EXPECT_THAT(report(PprofWith({{3, 5}, {-4, -1}}, "last", 1)),
              testing::AllOf(HasSubstr("5 count of last"),
                             HasSubstr("1 samples have negative")));
  EXPECT_THAT(report(PprofWith({{1, 20'000}}, "samples", 1'000'000'000)),
              testing::AllOf(HasSubstr("20000 count of samples"),
                             HasSubstr("as they are stored")));
  EXPECT_THAT(report(PprofWith({{1, 3}}, "samples", 2'000'000)),
              HasSubstr("6000.000 s of CPU time"));
}

TEST(Profiler, CountsTickTimesFromTheStartOfTheProfile) {
  Profiler profiler({.keep_times = true, .source = TickSource::kTimer});
  ASSERT_OK(profiler.Start());
  std::this_thread::sleep_for(200ms);
  Burn(40ms);
  const Profile profile = profiler.Stop();
  const std::vector<ProfileData::Tick>& ticks =
      ProfileData::Of(profile).timeline;
  ASSERT_GT(ticks.size(), 2U);
  EXPECT_GE(ticks[ticks.size() / 2].time, 200ms);
  EXPECT_LE(ticks[ticks.size() / 2].time, profile.stats().duration);
}

TEST(ThinOut, KeepsTotalsExactAndSharesClose) {
  internal::SamplesByThread threads;
  for (uint32_t i = 0; i < 100'000; ++i)
    threads["thread"].push_back({{i % 4, 0, 1, 1 + i % 4}, {}});
  EXPECT_THAT(ThinOut(threads, 5000, [](uint32_t) { return 1; }),
              HasSubstr("of 100000 stacks"));
  internal::Weight weights[4] = {};
  for (const internal::TimedSample& sample : threads["thread"])
    weights[sample.stack] += sample.weight;
  EXPECT_LE(threads["thread"].size(), 5000U);
  EXPECT_EQ(weights[0] + weights[1] + weights[2] + weights[3], 250'000);
  for (int i = 0; i < 4; ++i)
    EXPECT_NEAR(static_cast<double>(weights[i]), 25'000 * (i + 1), 5000);
}

TEST(Gzip, StoresWhatHardlyPacksAndThenPacksAgain) {
  constexpr size_t kPiece = 1 << 18;
  std::mt19937 random(1);
  std::string plain(64 * kPiece, 'x');
  std::generate_n(plain.begin(), 4 * kPiece,
                  [&] { return static_cast<char>(random()); });
  std::string packed;
  const internal::ByteSink append = [&](std::string_view piece) {
    packed += piece;
  };
  internal::GzipWriter writer(append);
  for (size_t at = 0; at < plain.size(); at += kPiece)
    writer.Write(std::string_view(plain).substr(at, kPiece));
  writer.Finish("");
  std::string unpacked;
  ASSERT_OK(internal::Gunzip(packed, plain.size() + 1, &unpacked));
  EXPECT_TRUE(unpacked == plain);
  EXPECT_NEAR(static_cast<double>(packed.size()) / kPiece, 16, 1);
}

TEST(Reading, RefusesWhatIsPastALimit) {
  std::string deep;
  for (size_t i = 0; i <= internal::kMaxStackDepth; ++i) deep += "f;";
  EXPECT_THAT(Reread(deep + "f 1\n"),
              HasSubstr("deeper than the limit of 65536"));
  std::string member;
  const internal::ByteSink append = [&](std::string_view piece) {
    member += piece;
  };
  internal::GzipWriter(append).Finish(std::string(16 << 20, ' '));
  std::string bomb;
  for (int i = 0; i < 200; ++i) bomb += member;
  EXPECT_THAT(Reread(bomb), HasSubstr("more than the limit of 512 MiB"));
}

TEST(EveryFormat, KeepsHostileNamesAsText) {
  const std::string name = "</script><img>\"';\n\x1b[2J\xff";
  const Profile profile = MakeProfile({{{name}, 1ms, name}, {{"other"}, 1ms}});
  for (const Format format : {Format::kText, Format::kSpeedscope,
                              Format::kCpuProfile, Format::kHtml}) {
    const std::string text = Serialized(profile, format);
    EXPECT_EQ(text.find_first_of("\x1b\xff"), std::string::npos);
    EXPECT_THAT(text, HasSubstr("[2J"));
    EXPECT_EQ(Reread(Serialized(profile, Format::kPprof), format), text);
  }
  EXPECT_THAT(Serialized(profile, Format::kHtml), Not(HasSubstr("<img")));
}

TEST(Profiler, FoldsSamplesPastTheMemoryLimitAndKeepsTheTotal) {
  const Profile profile =
      ProfileWithLabels({.keep_times = true, .memory_limit = 1000});
  EXPECT_GT(CountOf(profile, "[over the memory limit]"), 30);
  EXPECT_THAT(profile.status().message(), HasSubstr("memory limit"));
  EXPECT_EQ(CountOf(profile, ""), (profile.stats().sampled_time + 500us) / 1ms);
  EXPECT_NEAR(static_cast<double>(CountOf(profile, "")), 80, 25);
}

}  // namespace
}  // namespace tickwalk::test
