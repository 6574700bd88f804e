#include "runtime/code_index.h"

#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "support/helpers.h"

namespace tickwalk::internal {
namespace {

TEST(CodeIndex, AlwaysShowsAReaderTheCodeThatStays) {
  constexpr uintptr_t kStays = 0x10000800;
  ASSERT_OK(CodeCreated(test::Described("stays", ToPointer(kStays), 16)));
  std::atomic<bool> done{false};
  std::thread writer([&] {
    std::mt19937 random(1);
    for (int i = 0; i < 30'000; ++i) {
      // In the same page, and in enough others to rebuild the table.
      void* start =
          ToPointer(kStays + 32 * (1 + random() % (i % 2 == 0 ? 20 : 200'000)));
      if (!CodeDeleted(start).ok())
        ASSERT_OK(CodeCreated(test::Described("comes and goes", start, 32)));
    }
    done = true;
  });
  size_t faults = 0;
  while (!done) {
    CodeIndex::Reader reader(code_index);
    const PlacedCode* stays = reader.FindAndMark(kStays + 15);
    const PlacedCode* other = reader.FindAndMark(kStays + 64);
    if (stays == nullptr || stays->info->description.name != "stays" ||
        (other != nullptr && other->info->description.size != 32))
      ++faults;
  }
  writer.join();
  EXPECT_EQ(faults, 0U);
  for (const PlacedCode* code : code_index.List())
    ASSERT_OK(CodeDeleted(ToPointer(code->range.begin)));
}

}  // namespace
}  // namespace tickwalk::internal
