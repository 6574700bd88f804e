#ifndef TICKWALK_SYMBOLS_SYMBOL_CACHE_H_
#define TICKWALK_SYMBOLS_SYMBOL_CACHE_H_

#include <list>
#include <memory>
#include <mutex>

#include "symbols/symbol_reader.h"

namespace tickwalk::internal {

// Keeps modules' symbols and indexes from one profile to the next. Thread-safe.
class SymbolCache {
 public:
  // A reader, with the copies of its arguments that it refers to.
  struct Entry {
    ProfileData::Mapping mapping;
    SymbolSource source;
    std::unique_ptr<SymbolReader> reader;  // Null if no file fits.
  };

  // With a limit of 0 it keeps nothing.
  explicit SymbolCache(size_t limit) : limit_(limit) {}

  // The caller has the entry to itself. It gives it back only if nothing
  // threw, since a reader may be half-built after that.
  std::unique_ptr<Entry> Take(const ProfileData::Mapping& mapping,
                              const SymbolSource& source);
  // Drops the entries that were used longest ago, to stay within the limit.
  void GiveBack(std::unique_ptr<Entry> entry);

 private:
  const size_t limit_;
  std::mutex mutex_;
  std::list<std::unique_ptr<Entry>> entries_;  // The latest used first.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_SYMBOL_CACHE_H_
