#include "process/descendants.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace tickwalk::internal {
namespace {

using testing::UnorderedElementsAre;

TEST(Descendants, FindsAChildAtTheNextLookAndForgetsItWhenItIsGone) {
  Descendants descendants(static_cast<uint64_t>(getpid()));
  for (int look = 0; look < 3; ++look) descendants.Update();
  const pid_t child = fork();
  if (child == 0) _exit(pause());
  ASSERT_GT(child, 0);
  descendants.Update();
  EXPECT_THAT(descendants.family(), UnorderedElementsAre(getpid(), child));

  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  descendants.Update();
  EXPECT_THAT(descendants.family(), UnorderedElementsAre(getpid()));
}

// A thread also has an id, and a file in /proc that names its process's parent.
TEST(Descendants, TakesNoThreadForAProcess) {
  Descendants descendants(static_cast<uint64_t>(getppid()));
  for (int look = 0; look < 3; ++look) descendants.Update();
  std::thread([&] {
    descendants.Update();
    EXPECT_THAT(descendants.family(), testing::Contains(getpid()));
    EXPECT_THAT(descendants.family(),
                testing::Not(testing::Contains(gettid())));
  }).join();
}

}  // namespace
}  // namespace tickwalk::internal
