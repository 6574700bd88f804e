#ifndef TICKWALK_TESTS_FUZZ_CODE_FILES_H_
#define TICKWALK_TESTS_FUZZ_CODE_FILES_H_

#include "fuzz.h"
#include "symbols/code_file_reader.h"

namespace tickwalk::internal {

// However the bytes are cut into pieces, the result is the same.
inline void FuzzCodeFile(std::unique_ptr<CodeFileReader> (*make)(AddressMap&),
                         std::string_view bytes) {
  AddressMap whole_map;
  AddressMap pieces_map;
  const auto whole = make(whole_map);
  const auto pieces = make(pieces_map);
  whole->Read(bytes, {});
  for (size_t at = 0; at < bytes.size(); at += 7)
    pieces->Read(bytes.substr(at, 7), {});
  whole->Finish();
  pieces->Finish();
  Check(whole->fault() == pieces->fault());
  for (const uintptr_t address :
       {uintptr_t{0}, uintptr_t{0x1004}, uintptr_t{0x2004}, UINTPTR_MAX}) {
    const AddressMap::Entry* piece =
        whole_map.FindCode(address, TimePoint::max());
    const AddressMap::Entry* same =
        pieces_map.FindCode(address, TimePoint::max());
    Check((piece == nullptr) == (same == nullptr));
    if (piece != nullptr)
      Check(piece->Describe(address)[0].function == same->code->name);
  }
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_TESTS_FUZZ_CODE_FILES_H_
