// A function's source and instructions, each line with its share of the
// profile. Both read files on this machine. They are part of the command alone.
#ifndef TICKWALK_VIEWS_LISTINGS_H_
#define TICKWALK_VIEWS_LISTINGS_H_

#include <string>

#include "analysis/filter.h"
#include "symbols/symbol_reader.h"

namespace tickwalk::internal {

std::string WriteSourceListing(const ProfileData& data,
                               const NameFilter& is_wanted);
std::string WriteInstructionListing(const ProfileData& data,
                                    const NameFilter& is_wanted,
                                    const SymbolSource& symbols);

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_LISTINGS_H_
