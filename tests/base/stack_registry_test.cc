#include "base/stack_registry.h"

#include <gtest/gtest.h>
#include <tickwalk/registration.h>

#include <random>
#include <vector>

namespace tickwalk::internal {
namespace {

TEST(StackRegistry, FindsEachOfManyStacksOfAnySize) {
  std::mt19937 random(1);
  std::vector<AddressRange> stacks;
  for (uintptr_t next = 0x10000; stacks.size() < 5000;
       next = stacks.back().end + 1 + random() % 9000) {
    stacks.push_back({next, next + 1 + random() % (1U << (8 + random() % 12))});
    ASSERT_TRUE(RegisterStack(ToPointer(next), stacks.back().size()));
  }
  for (const AddressRange& stack : stacks) {
    EXPECT_EQ(FindRegisteredStack(stack.begin).end, stack.end);
    EXPECT_EQ(FindRegisteredStack(stack.end - 1).begin, stack.begin);
    EXPECT_TRUE(FindRegisteredStack(stack.end).empty());
    EXPECT_FALSE(RegisterStack(ToPointer(stack.begin), 1 << 20));
    EXPECT_TRUE(UnregisterStack(ToPointer(stack.begin)));
    EXPECT_TRUE(FindRegisteredStack(stack.begin).empty());
  }
}

TEST(StackRegistry, RefusesWhatIsNoStack) {
  EXPECT_FALSE(RegisterStack(nullptr, 4096));
  EXPECT_FALSE(RegisterStack(ToPointer(4096), 0));
  EXPECT_FALSE(RegisterStack(ToPointer(UINTPTR_MAX - 10), 4096));
  EXPECT_FALSE(UnregisterStack(ToPointer(4096)));
}

}  // namespace
}  // namespace tickwalk::internal
