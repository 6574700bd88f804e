#include "symbols/elf/dwarf_index.h"

#include <algorithm>

#include "symbols/demangle.h"

namespace tickwalk::internal {
namespace {

enum Tag : uint32_t {  // DW_TAG_*
  kClass = 0x02,
  kStruct = 0x13,
  kUnion = 0x17,
  kInlinedCall = 0x1d,
  kFunction = 0x2e,
  kNamespace = 0x39,
};

DwarfEntry EntryAt(DwarfUnit::Place place) {
  DwarfEntry entry;
  ByteCursor in = place.unit->CursorAt(place.offset);
  return place.unit->ReadEntry(in, &entry) ? entry : DwarfEntry();
}

}  // namespace

DwarfIndex::DwarfIndex(DebugFiles& files) : files_(files) {
  for (DwarfUnit& unit : files.dwarf().units()) {
    for (const auto& [begin, end] : unit.CodeOf(unit.root()))
      units_by_address_.Add(begin, end, units_.size());
    units_.push_back({&unit});
  }
  // Each unit that uses an inline function may claim the one copy that the
  // linker kept, which is the first unit's.
  units_by_address_.Sort([](size_t a, size_t b) { return a > b; });
  memory_ = units_by_address_.memory() +
            units_.size() * (sizeof(CompiledUnit) + sizeof(DwarfUnit));
}

const DwarfIndex::UnitIndex& DwarfIndex::IndexOf(DwarfUnit& unit) {
  if (const auto known = indexes_.find(&unit); known != indexes_.end())
    return known->second;
  struct Parent {
    uint64_t offset;
    bool is_scope;
    size_t call;  // The innermost one that its children are in.
  };
  UnitIndex index;
  std::vector<Parent> parents;
  ByteCursor in = unit.CursorAt(unit.first_entry());
  DwarfEntry entry;
  for (uint64_t offset = in.position(); unit.ReadEntry(in, &entry);
       offset = in.position()) {
    const uint32_t tag = entry.tag;
    if (tag == 0 && parents.empty()) break;
    if (tag == 0) {
      const Parent& parent = parents.back();
      if (parent.is_scope)
        index.scopes.Add(parent.offset + 1, offset, parent.offset);
      parents.pop_back();
      continue;
    }
    size_t call = parents.empty() || tag == kFunction ? Call::kNoCaller
                                                      : parents.back().call;
    if ((tag == kFunction || tag == kInlinedCall) &&
        (entry[DwarfEntry::kLowPc] || entry[DwarfEntry::kRanges])) {
      for (const auto& [begin, end] : unit.CodeOf(entry))
        index.calls_by_address.Add(begin, end, index.calls.size());
      index.calls.push_back(
          {offset, call,
           static_cast<uint32_t>(entry[DwarfEntry::kCallFile].number),
           static_cast<uint32_t>(entry[DwarfEntry::kCallLine].number)});
      call = index.calls.size() - 1;
    }
    if (entry.has_children) {
      parents.push_back({offset,
                         tag == kNamespace || tag == kClass || tag == kStruct ||
                             tag == kUnion || tag == kFunction,
                         call});
    }
  }
  index.calls_by_address.Sort();
  index.scopes.Sort();
  constexpr size_t kAbbreviations = 32 << 10;  // A large unit's, once read.
  memory_ += index.calls.capacity() * sizeof(Call) +
             index.calls_by_address.memory() + index.scopes.memory() +
             kAbbreviations;
  return indexes_.emplace(&unit, std::move(index)).first->second;
}

// GCC gives a function with internal linkage no mangled name.
std::string DwarfIndex::ScopePrefix(DwarfUnit::Place declaration, int depth) {
  constexpr int kMaxDepth = 32;  // Damaged entries could nest without end.
  std::string prefix;
  if (declaration.unit == nullptr) return prefix;
  IndexOf(*declaration.unit)
      .scopes.Search(declaration.offset, [&](uint64_t offset) {
        if (++depth > kMaxDepth) return true;
        const DwarfEntry scope = EntryAt({declaration.unit, offset});
        // A function's name includes the scopes around it.
        std::string name(
            scope.tag == kFunction
                ? NameOf({declaration.unit, offset}, depth)
                : declaration.unit->Text(scope[DwarfEntry::kName]));
        if (name.empty())
          name =
              scope.tag == kNamespace ? "(anonymous namespace)" : "{unnamed}";
        prefix.insert(0, name + "::");
        return scope.tag == kFunction;
      });
  return prefix;
}

const std::string& DwarfIndex::NameOf(DwarfUnit::Place function, int depth) {
  const std::pair key(function.unit, function.offset);
  if (const auto known = names_.find(key); known != names_.end())
    return known->second;
  constexpr int kMaxOrigins = 16;  // Damaged entries could form a loop.
  std::string_view name;
  std::string_view mangled;
  DwarfUnit::Place declaration = function;
  for (int i = 0; i < kMaxOrigins && function.unit != nullptr; ++i) {
    declaration = function;
    const DwarfEntry entry = EntryAt(function);
    if (name.empty()) name = function.unit->Text(entry[DwarfEntry::kName]);
    if (mangled.empty())
      mangled = function.unit->Text(entry[DwarfEntry::kLinkageName]);
    function = function.unit->Follow(entry[DwarfEntry::kOrigin]);
  }
  // A C function's linkage name is only an alias, such as glibc's __GI_memcpy.
  std::string text = name.empty() || IsMangled(mangled)
                         ? Demangle(std::string(mangled))
                         : ScopePrefix(declaration, depth).append(name);
  memory_ += text.capacity() + 100;
  return names_.emplace(key, std::move(text)).first->second;
}

std::vector<SourceFrame> DwarfIndex::Describe(uint64_t address) {
  std::vector<SourceFrame> frames(1);
  const auto* found = units_by_address_.Find(address);
  if (found == nullptr) return frames;
  CompiledUnit& compiled = units_[found->value];
  if (!compiled.lines)
    memory_ += compiled.lines.emplace(*compiled.unit).memory();
  if (compiled.content == nullptr)
    compiled.content = &files_.ContentOf(*compiled.unit);
  if (const LineTable::Row* row = compiled.lines->Find(address))
    frames[0] = {{}, compiled.lines->PathOf(row->file), row->line};

  const UnitIndex& index = IndexOf(*compiled.content);
  std::optional<size_t> innermost;
  index.calls_by_address.Search(address, [&](size_t call) {
    innermost = std::max(innermost.value_or(0), call);
    return false;
  });
  // Each inlined call names one frame, and says where the next one stands.
  for (size_t next = innermost.value_or(Call::kNoCaller);
       next != Call::kNoCaller;) {
    const Call& call = index.calls[next];
    frames.back().function = NameOf({compiled.content, call.entry});
    next = call.caller;
    if (next != Call::kNoCaller)
      frames.push_back({{}, compiled.lines->PathOf(call.file), call.line});
  }
  return frames;
}

}  // namespace tickwalk::internal
