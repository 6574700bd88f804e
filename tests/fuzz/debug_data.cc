#include "fuzz.h"
#include "symbols/symbol_reader.h"

void tickwalk::internal::Fuzz(std::string_view bytes) {
  ProfileData::Mapping mapping;
  const SymbolSource source = {.stable_path = {}, .image = std::string(bytes)};
  const std::unique_ptr<SymbolReader> reader =
      SymbolReader::Open(mapping, source);
  for (uint64_t offset = 0; reader && offset < 1024; offset += 7)
    Check(!reader->Describe(offset).empty());
}
