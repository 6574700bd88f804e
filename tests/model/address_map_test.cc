#include "model/address_map.h"

#include <gtest/gtest.h>

namespace tickwalk::internal {
namespace {

TimePoint Moment(int64_t time) { return TimePoint(Nanos(time)); }

uintptr_t ModuleAt(const AddressMap& map, uintptr_t address, int64_t time) {
  const AddressMap::Entry* entry = map.FindModule(address, Moment(time));
  return entry != nullptr ? entry->module : 0;
}

TEST(AddressMap, GivesEachSampleTheLibraryThatItSawInAnyOrder) {
  AddressMap map;
  map.AddModule({{0x1000, 0x3000}, Moment(10), Moment(10), nullptr, 1});
  map.AddModule({{0x1000, 0x3000}, Moment(30), Moment(30), nullptr, 1});
  EXPECT_EQ(ModuleAt(map, 0x2800, 20), 1U);
  map.AddModule({{0x2000, 0x4000}, Moment(20), Moment(20), nullptr, 2});
  EXPECT_EQ(ModuleAt(map, 0x2800, 20), 2U);
  EXPECT_EQ(ModuleAt(map, 0x2800, 30), 1U);
  EXPECT_EQ(ModuleAt(map, 0x2800, 40), 0U);
  map.AddModule({{0x1000, 0x3000}, Moment(20), Moment(20), nullptr, 1});
  EXPECT_EQ(ModuleAt(map, 0x2800, 20), 1U);
}

TEST(AddressMap, TrustsCodeEventsOverAPerfMapForTheirTime) {
  AddressMap map;
  const auto named = [](const char* name) {
    auto code = std::make_shared<CodeDescription>();
    code->name = name;
    return code;
  };
  map.AddCode(AddressMap::CodeSource::kEvents, 0x1000, 16,
              {{}, Moment(10), Moment(20), named("exact")});
  map.AddCode(AddressMap::CodeSource::kPerfMap, 0x1000, 16,
              {.range = {}, .code = named("listed")});
  EXPECT_EQ(map.FindCode(0x1004, Moment(15))->code->name, "exact");
  EXPECT_EQ(map.FindCode(0x1004, Moment(25))->code->name, "listed");
  EXPECT_EQ(map.FindCode(0x1010, Moment(15)), nullptr);
}

}  // namespace
}  // namespace tickwalk::internal
