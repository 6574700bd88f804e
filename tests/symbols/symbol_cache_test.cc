#include "symbols/symbol_cache.h"

#include <gtest/gtest.h>

#include <fstream>

#include "support/helpers.h"
#include "symbols/elf/elf_file.h"

namespace tickwalk::internal {
namespace {

class SymbolCacheTest : public testing::Test {
 protected:
  ProfileData::Mapping Copy(const std::string& name) const {
    std::filesystem::copy_file(FIXTURES "/libplugin_small.so", folder / name);
    return {folder / name,
            std::string(ElfFile::Open(folder / name)->BuildId())};
  }
  // It can have one only from the cache, since the file is gone.
  static bool IsKept(SymbolCache& cache, const ProfileData::Mapping& mapping) {
    std::filesystem::remove(mapping.path);
    return cache.Take(mapping, {})->reader != nullptr;
  }

  const test::TempFolder folder;
};

TEST_F(SymbolCacheTest, KeepsTheLatestThatFitItsLimit) {
  const ProfileData::Mapping mappings[] = {Copy("a"), Copy("b"), Copy("c")};
  const size_t each = SymbolCache(0).Take(mappings[0], {})->reader->memory();
  SymbolCache cache(2 * each);
  for (const auto& mapping : mappings) cache.GiveBack(cache.Take(mapping, {}));
  EXPECT_FALSE(IsKept(cache, mappings[0]));
  EXPECT_TRUE(IsKept(cache, mappings[1]));
  EXPECT_TRUE(IsKept(cache, mappings[2]));
}

TEST_F(SymbolCacheTest, NeverReadsAFileThatWasOverwritten) {
  const ProfileData::Mapping mapping = Copy("a");
  SymbolCache cache(SIZE_MAX);
  cache.GiveBack(cache.Take(mapping, {}));
  std::ofstream(mapping.path) << "shorter";
  EXPECT_EQ(cache.Take(mapping, {})->reader, nullptr);
}

}  // namespace
}  // namespace tickwalk::internal
