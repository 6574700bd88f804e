#ifndef TICKWALK_PROFILE_SYMBOL_READER_H_
#define TICKWALK_PROFILE_SYMBOL_READER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "profile/profile_data.h"

namespace tickwalk::internal {

// Where a module's file is found, beyond its own path.
struct SymbolSource {
  std::string stable_path;  // Tried if the path now holds another file.
  std::string image;        // The file itself, if it is only in memory.
  std::vector<std::string> candidates =
      {};  // Any files: one may have the build id.
};

// One module's names. It uses no file whose build id differs, and no network.
// Addresses are offsets from the start of the module's code.
class SymbolReader {
 public:
  struct SourceFrame {
    std::string function;  // Demangled. Empty if nothing names it.
    std::string file;
    uint32_t line = 0;
  };

  // Null if no file fits. Each system's build has its own.
  static std::unique_ptr<SymbolReader> Open(const ProfileData::Mapping& mapping,
                                            const SymbolSource& source);
  virtual ~SymbolReader() = default;

  // Inlined functions first, then the one that holds them. Never empty.
  virtual std::vector<SourceFrame> Describe(uint64_t offset) = 0;
  // The file's own address for the start of the function, if the unwind table
  // tells it, else for the offset itself.
  virtual uint64_t FunctionStart(uint64_t offset) = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILE_SYMBOL_READER_H_
