#ifndef TICKWALK_PROFILE_GUEST_NAMES_H_
#define TICKWALK_PROFILE_GUEST_NAMES_H_

#include <cstdint>
#include <vector>

#include "profile/symbol_reader.h"
#include "tickwalk/code_events.h"

namespace tickwalk::internal {

// As SymbolReader::Describe, from what a runtime said about its code.
std::vector<SymbolReader::SourceFrame> DescribeGuestCode(
    const CodeDescription& code, uintptr_t offset);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILE_GUEST_NAMES_H_
