#ifndef TICKWALK_TESTS_FUZZ_CODE_FILES_H_
#define TICKWALK_TESTS_FUZZ_CODE_FILES_H_

#include "cli/record/code_file_reader.h"
#include "fuzz.h"
#include "profile/guest_names.h"

namespace tickwalk::internal {

// However the bytes are cut into pieces, the result is the same.
inline void FuzzCodeFile(std::unique_ptr<CodeFileReader> (*make)(),
                         std::string_view bytes) {
  const auto whole = make();
  const auto pieces = make();
  whole->Read(bytes, {});
  for (size_t at = 0; at < bytes.size(); at += 7)
    pieces->Read(bytes.substr(at, 7), {});
  whole->Finish();
  pieces->Finish();
  Check(whole->fault() == pieces->fault());
  for (const uintptr_t address :
       {uintptr_t{0}, uintptr_t{0x1004}, uintptr_t{0x2004}, UINTPTR_MAX}) {
    const CodeHistory::Piece* piece =
        whole->history().Find(address, TimePoint::max());
    const CodeHistory::Piece* same =
        pieces->history().Find(address, TimePoint::max());
    Check((piece == nullptr) == (same == nullptr));
    if (piece != nullptr)
      Check(DescribeGuestCode(*piece->code, address - piece->range.begin)[0]
                .function == same->code->name);
  }
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_TESTS_FUZZ_CODE_FILES_H_
