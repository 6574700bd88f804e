#include "model/address_map.h"

#include <algorithm>
#include <iterator>
#include <stdexcept>

namespace tickwalk::internal {
namespace {

// Each size of block serves entries of up to sixteen blocks.
constexpr unsigned kBlockBits[] = {12, 20, 28};

}  // namespace

std::vector<SourceFrame> AddressMap::Entry::Describe(uintptr_t address) const {
  const auto after = std::ranges::upper_bound(
      code->positions, address - range.begin, {},
      [](const SourcePosition& at) -> uintptr_t { return at.offset; });
  const SourcePosition position =
      after != code->positions.begin() ? after[-1] : SourcePosition();
  std::vector<SourceFrame> frames;
  uint32_t line = position.line;
  for (int index = position.inlined; index >= 0;) {
    const InlinedFunction& inlined = code->inlined[static_cast<size_t>(index)];
    frames.push_back({inlined.name, inlined.file, line});
    line = inlined.call_line;
    index = inlined.caller;
  }
  frames.push_back({code->name, code->file, line});
  return frames;
}

void AddressMap::AddModule(const Entry& module) {
  constexpr size_t kMaxReplaced = 64;
  if (module.range.begin >= module.range.end) return;
  auto other = modules_.upper_bound(module.range.begin);
  while (other != modules_.end() &&
         other->second.range.begin < module.range.end) {
    Entry& known = other->second;
    if (known.module == module.module &&
        known.range.begin == module.range.begin &&
        known.range.end == module.range.end) {
      known.since = std::min(known.since, module.since);
      known.until = std::max(known.until, module.until);
      return;
    }
    replaced_modules_.push_front(known);
    if (replaced_modules_.size() > kMaxReplaced) replaced_modules_.pop_back();
    other = modules_.erase(other);
  }
  modules_.emplace(module.range.end, module);
}

const AddressMap::Entry* AddressMap::FindModuleBefore(uintptr_t address) const {
  const auto after = modules_.upper_bound(address);
  return after != modules_.begin() ? &std::prev(after)->second : nullptr;
}

void AddressMap::AddCode(CodeSource source, uint64_t start, uint64_t size,
                         Entry code) {
  CodeList& list = code_[static_cast<size_t>(source)];
  if (size > uint64_t{1} << 32 || start > UINTPTR_MAX ||
      size > UINTPTR_MAX - start)
    throw std::runtime_error("the code is over 4 GiB, or outside memory");
  if (list.entries.size() == 10'000'000)
    throw std::runtime_error("there are over ten million pieces of code");
  if (size == 0) return;
  const AddressRange range = code.range = {
      static_cast<uintptr_t>(start), static_cast<uintptr_t>(start + size)};
  const auto index = static_cast<uint32_t>(list.entries.size());
  list.entries.push_back(std::move(code));
  size_t level = 0;
  while (size > uint64_t{16} << kBlockBits[level]) ++level;
  const unsigned bits = kBlockBits[level];
  for (uintptr_t at = range.begin >> bits; at <= (range.end - 1) >> bits; ++at)
    list.blocks[level][at].push_back(index);
}

void AddressMap::ClearModules() {
  modules_.clear();
  replaced_modules_.clear();
}

void AddressMap::ClearCode() {
  for (CodeList& list : code_) {
    if (!list.entries.empty()) list = {};
  }
}

const AddressMap::Entry* AddressMap::FindModule(uintptr_t address,
                                                TimePoint time) const {
  const auto latest = modules_.upper_bound(address);
  if (latest != modules_.end() && latest->second.Holds(address, time))
    return &latest->second;
  for (const Entry& module : replaced_modules_) {
    if (module.Holds(address, time)) return &module;
  }
  return nullptr;
}

const AddressMap::Entry* AddressMap::FindCode(uintptr_t address,
                                              TimePoint time) const {
  const Entry* exact = FindCode(CodeSource::kEvents, address, time);
  return exact ? exact : FindCode(CodeSource::kPerfMap, address, time);
}

const AddressMap::Entry* AddressMap::FindCode(CodeSource source,
                                              uintptr_t address,
                                              TimePoint time) const {
  const CodeList& list = code_[static_cast<size_t>(source)];
  const Entry* latest = nullptr;
  for (size_t level = 0; level < std::size(kBlockBits); ++level) {
    const auto block = list.blocks[level].find(address >> kBlockBits[level]);
    if (block == list.blocks[level].end()) continue;
    const auto found = std::find_if(
        block->second.rbegin(), block->second.rend(), [&](uint32_t index) {
          return list.entries[index].Holds(address, time);
        });
    if (found != block->second.rend() &&
        (latest == nullptr || latest < &list.entries[*found]))
      latest = &list.entries[*found];
  }
  return latest;
}

}  // namespace tickwalk::internal
