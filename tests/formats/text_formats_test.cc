#include <gmock/gmock.h>

#include <map>
#include <random>

#include "support/helpers.h"
#include "support/made_profile.h"
#include "support/profiles.h"

namespace tickwalk::test {
namespace {

using testing::HasSubstr;

TEST(Folded, MergesEqualStacksAndCountsPeriods) {
  EXPECT_EQ(Serialized(MakeProfile({{{"main", "b"}, 2ms},
                                    {{"main", "a"}, 1ms},
                                    {{"main", "b"}, 5ms, "other"}})),
            "main;a 1\nmain;b 7\n");
  EXPECT_EQ(Serialized(Profile()), "");
}

TEST(Folded, SortsAndMergesLinesAsTheirTextWould) {
  const std::string names[] = {"a", "a b", "a:", "a;", "a<", "aa", "b"};
  std::mt19937 random(1);
  std::vector<MadeStack> stacks(3000);
  std::map<std::string, int> counts;
  for (MadeStack& stack : stacks) {
    // Half of them share more callers than one round of the sort looks at.
    stack = {std::vector<std::string>(random() % 2 * 40, "a"), 1ms,
             names[random() % 2]};
    for (auto depth = 1 + random() % 4; depth > 0; --depth)
      stack.names.push_back(names[random() % std::size(names)]);
    std::string line;
    for (const std::string& name : stack.names)
      line += (name == "a;" ? "a:" : name) + ';';
    line.pop_back();
    ++counts[line];
  }
  std::string expected;
  for (const auto& [line, count] : counts)
    expected += line + ' ' + std::to_string(count) + '\n';
  EXPECT_EQ(Serialized(MakeProfile(stacks)), expected);
}

TEST(TextReport, WarnsThatTimersCannotSeeWorkInStepWithTheKernel) {
  internal::ProfileData data = internal::ProfileData::Of(
      MakeProfile(std::vector<MadeStack>(200, {{"main"}, 4ms})));
  const auto report = [&data](const char* source) {
    data.source = source;
    return Serialized(internal::ProfileData::Wrap(data), Format::kText);
  };
  EXPECT_THAT(report("CPU timers (4 ms resolution)"),
              HasSubstr("repeats in step"));
  EXPECT_THAT(report("perf events"),
              testing::Not(HasSubstr("repeats in step")));
}

TEST(Folded, KeepsTheTotalWhenWeightsAreFractionsOfAPeriod) {
  std::vector<MadeStack> stacks;
  for (int i = 0; i < 100; ++i)
    stacks.push_back({{"f" + std::to_string(i)}, 300us});
  EXPECT_EQ(CountOf(MakeProfile(stacks), ""), 30);
}

TEST(TextFormats, KeepHostileNamesAsText) {
  const Profile profile =
      MakeProfile({{{"a;b\n\x1b[2J\xff \"é\\"}, 1ms, "t\x1b\r"}, {{"c"}, 1ms}});
  EXPECT_EQ(Serialized(profile), "a:b\\n\\x1b[2J\\xff \"é\\ 1\nc 1\n");
  EXPECT_EQ(Serialized(profile, Format::kText).find_first_of("\x1b\r\xff"),
            std::string::npos);
}

TEST(TextReport, ShowsTopFunctionsAndTheCallTree) {
  const std::string report =
      Serialized(MakeProfile({{{"main", "run", "parse", "parse"}, 600ms},
                              {{"main", "run", "emit"}, 395ms},
                              {{"main", "tiny"}, 5ms}}),
                 Format::kText);
  EXPECT_THAT(report, HasSubstr("   60.0%   60.0%    0.600  parse\n   39.5%   "
                                "39.5%    0.395  emit\n"));
  EXPECT_THAT(report, testing::EndsWith("  100.0%    0.0%  + main\n"
                                        "   99.5%    0.0%    run\n"
                                        "   60.0%    0.0%    + parse\n"
                                        "   60.0%   60.0%      parse\n"
                                        "   39.5%   39.5%    + emit\n"));
  EXPECT_THAT(Serialized(Profile(), Format::kText), HasSubstr("0 samples"));
}

}  // namespace
}  // namespace tickwalk::test
