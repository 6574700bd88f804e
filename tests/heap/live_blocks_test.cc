#include "heap/live_blocks.h"

#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <random>
#include <vector>

namespace tickwalk::internal {

namespace {

TEST(BlockTable, AgreesWithAMap) {
  const auto table = std::make_unique<BlockTable>();
  std::map<uintptr_t, size_t> sizes;
  std::mt19937 random(1);
  for (size_t step = 1; step < 200'000; ++step) {
    const uintptr_t address = 16 * (1 + random() % 5000);
    const auto known = sizes.extract(address);
    ASSERT_EQ(table->MayHold(address), !known.empty());
    ASSERT_EQ(table->Take(address, /*is_of_arena=*/true).size, 0U);
    ASSERT_EQ(table->Take(address, /*is_of_arena=*/false).size,
              known ? known.mapped() : 0);
    if (random() % 3 == 0) continue;
    ASSERT_TRUE(table->Add({address, step}));
    sizes[address] = step;
  }
  table->Clear(/*is_whole=*/true);
}

TEST(MappingTable, GivesBackEachByteOnce) {
  MappingTable table;
  std::vector<uint64_t> owners(1100);
  std::mt19937 random(1);
  for (uint64_t id = 1; id < 20'000; ++id) {
    const uintptr_t begin = 1 + random() % 1000;
    const uintptr_t end = begin + 1 + random() % 90;
    for (LiveBlock part;
         (part = table.TakePart(begin, end, id)).address != 0;) {
      ASSERT_TRUE(part.address >= begin && part.address + part.size <= end);
      for (size_t i = 0; i < part.size; ++i)
        ASSERT_EQ(std::exchange(owners[part.address + i], 0),
                  uint64_t{part.id});
    }
    const bool maps_again = random() % 2 == 0;
    for (uintptr_t at = begin; at < end; ++at)
      ASSERT_EQ(std::exchange(owners[at], maps_again ? id : 0), 0U);
    ASSERT_TRUE(!maps_again || table.Add({begin, end - begin, id & 0xffff}));
  }
}

}  // namespace

}  // namespace tickwalk::internal
