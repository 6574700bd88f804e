#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "support/helpers.h"
#include "support/made_profile.h"

namespace tickwalk::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

class Save : public testing::Test {
 protected:
  const Profile profile_ = MakeProfile({{{"main", "work"}, 3ms}});
  const TempFolder folder_;
};

TEST_F(Save, PicksTheFormatByExtension) {
  ASSERT_OK(profile_.Save(folder_ / "a.FOLDED"));
  ASSERT_OK(profile_.Save(folder_ / "a.txt"));
  EXPECT_EQ(ReadFile(folder_ / "a.FOLDED"), "main;work 3\n");
  EXPECT_THAT(ReadFile(folder_ / "a.txt"), HasSubstr("Top functions"));
}

TEST_F(Save, NamesAnUnknownExtensionAndTheKnownOnes) {
  const Status status = profile_.Save(folder_ / "a.svg");
  EXPECT_EQ(status.code(), StatusCode::kInvalidArgument);
  EXPECT_THAT(status.message(),
              AllOf(HasSubstr("unknown extension"), HasSubstr("a.svg"),
                    HasSubstr(".folded")));
  EXPECT_TRUE(fs::is_empty(folder_.path()));
}

TEST_F(Save, NamesWhyAPathIsUnwritable) {
  const Status status = profile_.Save(folder_ / "missing/a.txt");
  EXPECT_EQ(status.code(), StatusCode::kIoError);
  EXPECT_THAT(status.message(),
              AllOf(HasSubstr("missing/a.txt"), HasSubstr("No such file")));
  fs::create_directory(folder_ / "folder.txt");
  EXPECT_THAT(profile_.Save(folder_ / "folder.txt").message(),
              HasSubstr("Is a directory"));
  fs::create_symlink("/dev/full", folder_ / "full.txt");
  EXPECT_THAT(profile_.Save(folder_ / "full.txt").message(),
              HasSubstr("No space left"));
}

TEST_F(Save, AFailureHalfWayLeavesTheOlderFileAndTheProfile) {
  const fs::path path = folder_ / "a.folded";
  std::ofstream(path) << "older";
  EXPECT_EQ(InChild([&] {
              signal(SIGXFSZ, SIG_IGN);
              rlimit limit = {4, RLIM_INFINITY};
              setrlimit(RLIMIT_FSIZE, &limit);
              const bool failed = profile_.Save(path).message().find(
                                      "File too large") != std::string::npos;
              const bool is_whole =
                  ReadFile(path) == "older" &&
                  std::distance(fs::directory_iterator(folder_.path()), {}) ==
                      1;
              limit.rlim_cur = RLIM_INFINITY;
              setrlimit(RLIMIT_FSIZE, &limit);
              return failed && is_whole && profile_.Save(path).ok();
            }),
            0);
  EXPECT_EQ(ReadFile(path), "main;work 3\n");
}

TEST_F(Save, RespectsAReadOnlyFile) {
  const fs::path path = folder_ / "a.folded";
  std::ofstream(path) << "older";
  fs::permissions(path, fs::perms::owner_read);
  fs::permissions(folder_.path(), fs::perms::all);
  EXPECT_EQ(InChild([&] {
              constexpr uid_t kNobody = 65534;
              return (geteuid() != 0 || setuid(kNobody) == 0) &&
                     profile_.Save(path).message().find("Permission denied") !=
                         std::string::npos;
            }),
            0);
  EXPECT_EQ(ReadFile(path), "older");
}

TEST_F(Save, KeepsALinkAndTheFilesPermissions) {
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  std::ofstream(folder_ / "real") << "older";
  fs::permissions(folder_ / "real", kPrivate);
  fs::create_symlink("real", folder_ / "link.folded");
  ASSERT_OK(profile_.Save(folder_ / "link.folded"));
  EXPECT_EQ(ReadFile(folder_ / "real"), "main;work 3\n");
  EXPECT_EQ(fs::status(folder_ / "real").permissions(), kPrivate);
}

}  // namespace
}  // namespace tickwalk::test
