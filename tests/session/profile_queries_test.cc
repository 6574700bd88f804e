#include <gmock/gmock.h>

#include <fstream>
#include <thread>

#include "analysis/short_name.h"
#include "support/helpers.h"
#include "support/made_profile.h"
#include "support/profiles.h"

namespace tickwalk::test {
namespace {

using testing::HasSubstr;

TEST(ProfileAsData, ShowsEachSampleWithItsFramesTimeAndCarriedLabels) {
  Profiler profiler({.keep_times = true});
  ASSERT_OK(profiler.Start());
  SampleLabels labels;
  {
    const ScopedLabel route("route", "/a");
    const ScopedLabel user("user", "b");
    labels = CaptureLabels();
  }
  ThreadId worker = 0;
  std::thread([&] {
    RegisterThread();
    worker = CurrentThreadId();
    const ScopedLabels carried(labels);
    Burn(100ms);
  }).join();
  Burn(50ms);
  const Profile profile = profiler.Stop();

  Profile labelled;
  ASSERT_OK(profile.Filter(
      [](const ProfileSample& sample) { return !sample.labels.empty(); },
      &labelled));
  EXPECT_GT(labelled.stats().sampled_time, 50ms);
  EXPECT_LT(labelled.stats().sampled_time, profile.stats().sampled_time - 20ms);
  std::chrono::nanoseconds sum{};
  std::chrono::nanoseconds in_burn{};
  std::chrono::nanoseconds last_time{};
  ASSERT_OK(labelled.ForEachSample([&](const ProfileSample& sample) {
    sum += sample.weight;
    EXPECT_EQ(sample.thread, worker);
    EXPECT_NE(sample.state, ThreadState::kUnknown);
    ASSERT_EQ(sample.labels.size(), 2U);
    EXPECT_EQ(sample.labels[0].value, "/a");
    EXPECT_GE(sample.time.value_or(-1ns),
              std::exchange(last_time, sample.time.value_or(0ns)));
    if (std::ranges::any_of(sample.frames, [](const ProfileFrame& frame) {
          return frame.function.starts_with("tickwalk::test::Burn") &&
                 frame.file.ends_with("helpers.cc") && frame.line > 0 &&
                 !frame.module.empty();
        }))
      in_burn += sample.weight;
  }));
  EXPECT_EQ(sum, labelled.stats().sampled_time);
  EXPECT_GT(in_burn, sum / 2);
}

TEST(ProfileAsData, MergesByStackAndLoadsWhatItSaved) {
  Profile merged = MakeProfile({{{"main", "a"}, 3ms}, {{"main", "b"}, 1ms}});
  ASSERT_OK(Profile::Merge(
      {Profile(), MakeProfile({{{"main", "b"}, 4ms}}), merged}, &merged));
  const TempFolder folder;
  ASSERT_OK(merged.Save(folder / "a.pb.gz"));
  Profile loaded;
  ASSERT_OK(Profile::Load(folder / "a.pb.gz", &loaded));
  EXPECT_EQ(Serialized(loaded), "main;a 3\nmain;b 5\n");
  EXPECT_EQ(loaded.stats().samples, 3U);
  EXPECT_EQ(Profile::Load(folder / "none", &loaded).code(),
            StatusCode::kIoError);
  EXPECT_EQ(loaded.stats().samples, 3U);
}

TEST(ProfileAsData, MergesFractionsAndRefusesAnotherKind) {
  const TempFolder folder;
  std::ofstream(folder / "whole") << "a 2\n";
  std::ofstream(folder / "half") << "a 0.5\n";
  Profile whole;
  Profile half;
  Profile sum;
  ASSERT_OK(Profile::Load(folder / "whole", &whole));
  ASSERT_OK(Profile::Load(folder / "half", &half));
  ASSERT_OK(Profile::Merge({whole, half, whole}, &sum));
  EXPECT_EQ(Serialized(sum), "a 4.5\n");
  EXPECT_THAT(
      Profile::Merge({whole, MakeProfile({{{"a"}, 1ms}})}, &sum).message(),
      HasSubstr("another cpu in nanoseconds"));
}

TEST(ProfileAsData, ComparesAndTellsNoiseFromChange) {
  const auto make = [](size_t a, size_t b) {
    std::vector<MadeStack> stacks(a, {{"main", "a"}, 1ms});
    stacks.insert(stacks.end(), b, {{"main", "b"}, 1ms});
    return MakeProfile(stacks);
  };
  std::vector<FunctionChange> changes;
  ASSERT_OK(make(200, 110).Compare(make(100, 100), &changes));
  ASSERT_EQ(changes.size(), 3U);
  EXPECT_EQ(changes[0].function, "a");
  EXPECT_EQ(changes[0].self - changes[0].base_self, 100ms);
  EXPECT_FALSE(changes[0].is_within_noise);
  EXPECT_TRUE(changes[1].is_within_noise);
  ASSERT_OK(make(200, 400).Compare(make(100, 200), &changes, /*scale=*/true));
  EXPECT_EQ(changes[0].self, changes[0].base_self);
}

TEST(ShortNames, DropParametersAndLongTemplateArguments) {
  for (const auto& [name, expected] :
       std::vector<std::pair<std::string, std::string>>{
           {"(anonymous namespace)::Burn<0>(std::chrono::seconds)", "Burn<0>"},
           {"std::map<std::string, std::pair<int, int> >::at(int) const",
            "std::map<...>::at"},
           {"F(int)::{lambda(int)#1}::operator()(int) const", "F::{lambda#1}"},
           {"main::{unnamed}::operator()", "main::{lambda}"},
           {"main::$_0::operator()() const", "main::{lambda $_0}"},
           {"Less::operator()(int) const", "Less::operator()"},
           {"std::pair<int, unsigned long> const& A::Get<int>(int)",
            "A::Get<int>"},
           {"bool operator< <int>(A, A)", "operator< <int>"},
           {"A::operator bool<int>()", "A::operator bool<int>"},
           {"Name[abi:cxx11](int)", "Name"},
           {"block in each (a.rb)", "block in each (a.rb)"},
           {"join (<frozen posixpath>)", "join (<frozen posixpath>)"},
           {"operator<<(std::ostream&, A)", "operator<<"},
           {"A::operator->()", "A::operator->"},
           {"net/http.(*conn).serve", "net/http.(*conn).serve"},
           {"<alloc::vec::Vec as Drop>::drop",
            "<alloc::vec::Vec as Drop>::drop"},
           {"never(closed", "never(closed"}})
    EXPECT_EQ(internal::ShortenName(name), expected);
}

}  // namespace
}  // namespace tickwalk::test
