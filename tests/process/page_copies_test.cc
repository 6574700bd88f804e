#include "process/page_copies.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <numeric>

#include "process/proc_files.h"

namespace tickwalk::internal {
namespace {

TEST(PageCopies, GiveEachLookTheMemoryAsItIsThenWithFewCalls) {
  std::vector<uint32_t> words(100'000);
  const auto self = static_cast<ThreadId>(getpid());
  int calls = 0;
  const MemoryReader read = [&](uintptr_t from, void* to, size_t size) {
    ++calls;
    return ReadMemory(self, from, to, size);
  };
  PageCopies pages;
  for (uint32_t look = 0; look < 4; ++look) {
    std::iota(words.begin(), words.end(), look);
    calls = 0;
    pages.StartLook(self, read);
    // Some of these lie across two pages.
    for (uint32_t at = 0; at + 100 < words.size(); at += 97) {
      uint32_t part[100];
      ASSERT_TRUE(pages.Copy(ToAddress(&words[at]), part, sizeof part));
      ASSERT_EQ(part[0] + part[99], 2 * (look + at) + 99);
    }
  }
  EXPECT_EQ(calls, 0);
  char byte = 0;
  for (const uintptr_t unmapped : {0U, 8U, 0x1000U, 0x1001U})
    EXPECT_FALSE(pages.Copy(unmapped, &byte, 1));
  EXPECT_EQ(calls, 1);
}

TEST(PageCopies, ServeALookThatNeedsMorePagesThanTheyHold) {
  const std::vector<char> bytes(3 << 20, 'x');
  const MemoryReader read = ReaderOf(static_cast<ThreadId>(getpid()));
  PageCopies pages;
  pages.StartLook(0, read);
  std::vector<char> copy(bytes.size());
  ASSERT_TRUE(pages.Copy(ToAddress(bytes.data()), copy.data(), copy.size()));
  EXPECT_EQ(copy, bytes);
}

}  // namespace

}  // namespace tickwalk::internal
