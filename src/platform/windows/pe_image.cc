#include "platform/windows/pe_image.h"

#include "base/hash.h"
#include "base/memory_view.h"
#include "platform/memory.h"
#include "platform/windows/win32.h"

namespace tickwalk::internal {
namespace {

// MinGW's 32-bit tables. A section name over eight letters is cut short, or is
// replaced by a reference to a table that is not loaded: so look at the
// content.
bool IsEhFrame(const IMAGE_SECTION_HEADER& section, AddressRange range) {
  constexpr uint8_t kCommonRecord[] = {0, 0, 0, 0, 1, 'z'};
  MemoryView content(range, CopyWithoutFault);
  return (section.Name[0] == '/' ||
          (section.Name[1] == 'e' && section.Name[2] == 'h')) &&
         (section.Characteristics & IMAGE_SCN_MEM_DISCARDABLE) == 0 &&
         content.Holds(range.begin + 4, kCommonRecord);
}

}  // namespace

bool ReadPeImage(uintptr_t base, PeImage* image) noexcept {
  uint8_t page[kMinPageSize];
  if (!CopyWithoutFault(base, page, sizeof page)) return false;
  MemoryView memory({0, sizeof page}, page);
  const auto stub = memory.Read<IMAGE_DOS_HEADER>(0);
  const auto headers_at = static_cast<uintptr_t>(stub->e_lfanew);
  const auto headers = memory.Read<IMAGE_NT_HEADERS>(headers_at);
  if (stub->e_magic != IMAGE_DOS_SIGNATURE || !headers ||
      headers->Signature != IMAGE_NT_SIGNATURE ||
      headers->OptionalHeader.Magic != IMAGE_NT_OPTIONAL_HDR_MAGIC) {
    return false;
  }

  const IMAGE_FILE_HEADER& file = headers->FileHeader;
  const auto& optional = headers->OptionalHeader;
  *image = {{}, {file.TimeDateStamp, optional.SizeOfImage, optional.CheckSum}};
  Module& module = image->module;
  module.base = base;
  const uint64_t hash =
      MixHash(MixHash(MixHash(0, file.TimeDateStamp), optional.SizeOfImage),
              optional.CheckSum);
  module.identity =
      (static_cast<uintptr_t>(hash) & ~Module::kHasBuildId) |
      (file.TimeDateStamp != 0 || optional.CheckSum != 0 ? Module::kHasBuildId
                                                         : 0);
  const IMAGE_DATA_DIRECTORY& pdata =
      optional.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXCEPTION];
  module.own_table = {base + pdata.VirtualAddress,
                      base + pdata.VirtualAddress + pdata.Size};
  if (const DWORD imports =
          optional.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress)
    image->imports = base + imports;

  uintptr_t at = headers_at + offsetof(IMAGE_NT_HEADERS, OptionalHeader) +
                 file.SizeOfOptionalHeader;
  for (unsigned i = 0; i < file.NumberOfSections;
       ++i, at += sizeof(IMAGE_SECTION_HEADER)) {
    const auto section = memory.Read<IMAGE_SECTION_HEADER>(at);
    if (!section) break;
    const AddressRange range = {
        base + section->VirtualAddress,
        base + section->VirtualAddress + section->Misc.VirtualSize};
    if ((section->Characteristics & IMAGE_SCN_MEM_READ) != 0)
      module.AddReadable(range);
    if (module.own_table.empty() && IsEhFrame(*section, range))
      module.eh_frame = range;
    if ((section->Characteristics & IMAGE_SCN_MEM_EXECUTE) == 0) continue;
    if (module.code.empty()) {
      module.code.begin = range.begin;
      image->code_file_offset = section->VirtualAddress;
    }
    module.code.end = range.end;
  }
  return true;
}

}  // namespace tickwalk::internal
