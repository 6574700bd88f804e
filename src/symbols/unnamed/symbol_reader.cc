// For a system whose symbols tickwalk cannot read.
#include "symbols/symbol_reader.h"

namespace tickwalk::internal {

std::unique_ptr<SymbolReader> SymbolReader::Open(
    const ProfileData::Mapping& /*mapping*/, const SymbolSource& /*source*/) {
  return nullptr;
}

}  // namespace tickwalk::internal
