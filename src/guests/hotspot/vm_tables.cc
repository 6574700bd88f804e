#include "guests/hotspot/vm_tables.h"

namespace tickwalk::internal {

// The form of each table is itself exported, as a stride and its columns'
// offsets. A row with no type name ends it.
VmTables::VmTables(GuestSymbols& symbols, GuestMemory& memory)
    : reader_(memory, GuestReader::Access::kHeld) {
  const auto exported = [&](const std::string& name) {
    return reader_.Read(symbols.Find(("gHotSpotVM" + name).c_str()));
  };
  const auto for_each_row = [&](const std::string& table, auto visit) {
    constexpr int kMaxRows = 5000;
    const uintptr_t stride = exported(table + "EntryArrayStride");
    const uintptr_t type_column = exported(table + "EntryTypeNameOffset");
    uintptr_t row = exported(table + "s");
    for (int i = 0; i < kMaxRows; ++i, row += stride) {
      const std::string type = ReadText(reader_.Read(row + type_column));
      if (type.empty()) break;
      visit(type, row);
    }
  };
  const uintptr_t field = exported("StructEntryFieldNameOffset");
  const uintptr_t is_static = exported("StructEntryIsStaticOffset");
  const uintptr_t offset = exported("StructEntryOffsetOffset");
  const uintptr_t address = exported("StructEntryAddressOffset");
  for_each_row("Struct", [&](const std::string& type, uintptr_t row) {
    values_[type + "::" + ReadText(reader_.Read(row + field))] = reader_.Read(
        row + (reader_.Read<int32_t>(row + is_static) != 0 ? address : offset));
  });
  const uintptr_t size = exported("TypeEntrySizeOffset");
  for_each_row("Type", [&](const std::string& type, uintptr_t row) {
    values_[type] = reader_.Read(row + size);
  });
}

uintptr_t VmTables::Get(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto found = values_.find(name); found != values_.end())
      return found->second;
  }
  if (missing_.empty()) missing_ = *names.begin();
  return 0;
}

std::string VmTables::ReadText(uintptr_t address) const {
  constexpr uintptr_t kMaxLength = 128;
  std::string text;
  GuestBytes bytes(reader_, {address, address + kMaxLength});
  while (const uint8_t byte = bytes.Next()) text += static_cast<char>(byte);
  return text;
}

}  // namespace tickwalk::internal
