#ifndef TICKWALK_SYMBOLS_SYMBOL_READER_H_
#define TICKWALK_SYMBOLS_SYMBOL_READER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/profile_data.h"

namespace tickwalk::internal {

// Where a module's files are found, beyond its own path.
struct SymbolSource {
  // Tried first, in case the path now holds another file.
  std::string stable_path;
  std::string image;  // The file itself, if it is only in memory.
  std::vector<std::string> candidates = {};  // One may have the build id.
  bool may_fetch = false;  // From the servers in DEBUGINFOD_URLS.
};

// One module's names. It uses no file whose build id differs. Addresses are
// offsets from the start of the mapping. Every call may throw std::bad_alloc.
class SymbolReader {
 public:
  // Null if no file fits. Both arguments must outlive the reader. Each system's
  // build has its own.
  static std::unique_ptr<SymbolReader> Open(const ProfileData::Mapping& mapping,
                                            const SymbolSource& source);
  virtual ~SymbolReader() = default;

  // Inlined functions first, then the one that holds them. Never empty.
  virtual std::vector<SourceFrame> Describe(uint64_t offset) = 0;
  // The file's own address for the start of the function, if the unwind table
  // tells it, else for the offset itself.
  virtual uint64_t FunctionStart(uint64_t offset) = 0;
  // The variable that holds the lock at `offset`, or empty.
  virtual std::string NameLock(uint64_t /*offset*/) { return {}; }
  // What the answers so far have lacked and how to get it, or empty.
  virtual std::string_view problem() const { return {}; }

  // Whether that problem costs no more than the names of inlined functions.
  virtual bool lacks_only_inlined_names() const { return false; }

  struct Code {
    uint16_t machine = 0;  // As in an ELF header.
    uint64_t offset = 0;
    uint64_t address = 0;  // The file's own, for the same byte.
    std::string_view bytes = {};
  };
  // The instructions of the function at `offset`. Empty if the file has none,
  // or no unwind table gives their extent.
  virtual Code FunctionCode(uint64_t /*offset*/) { return {}; }

  // An estimate of the memory that it has allocated, for a SymbolCache. By
  // default it is too large ever to be kept.
  virtual size_t memory() const { return SIZE_MAX; }
  // Whether a file that it has mapped has been written to, or replaced.
  virtual bool HasStaleFile() const { return true; }
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_SYMBOL_READER_H_
