#include "symbols/symbol_cache.h"

#include <algorithm>

namespace tickwalk::internal {

std::unique_ptr<SymbolCache::Entry> SymbolCache::Take(
    const ProfileData::Mapping& mapping, const SymbolSource& source) {
  std::unique_ptr<Entry> entry;
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(entries_, [&](const auto& other) {
      return other->mapping.path == mapping.path &&
             other->mapping.build_id == mapping.build_id &&
             other->mapping.file_offset == mapping.file_offset;
    });
    if (found != entries_.end()) {
      entry = std::move(*found);
      entries_.erase(found);
    }
  }
  if (entry && !entry->reader->HasStaleFile()) return entry;
  entry = std::make_unique<Entry>(Entry{mapping, source, nullptr});
  entry->reader = SymbolReader::Open(entry->mapping, entry->source);
  return entry;
}

void SymbolCache::GiveBack(std::unique_ptr<Entry> entry) {
  if (!entry->reader || entry->reader->memory() >= limit_) return;
  const std::lock_guard lock(mutex_);
  entries_.push_front(std::move(entry));
  size_t total = 0;
  for (auto kept = entries_.begin(); kept != entries_.end(); ++kept) {
    total += (*kept)->reader->memory();
    if (total <= limit_) continue;
    entries_.erase(kept, entries_.end());
    break;
  }
}

}  // namespace tickwalk::internal
