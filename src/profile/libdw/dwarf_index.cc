#include "profile/libdw/dwarf_index.h"

#include <dwarf.h>

#include <cstdlib>
#include <memory>

#include "profile/demangle.h"

namespace tickwalk::internal {
namespace {

constexpr int kMaxNesting = 256;

template <typename Value>
void AddRanges(Dwarf_Die die, const Value& value, RangeIndex<Value>& index) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0;
       (next = dwarf_ranges(&die, next, &base, &begin, &end)) > 0;) {
    // Linkers leave the code that they discard at address 0 or 1.
    if (begin > 1) index.Add(begin, end, value);
  }
}

template <typename Visitor>
void ForEachChild(Dwarf_Die parent, Visitor visit) {
  Dwarf_Die child;
  for (int missing = dwarf_child(&parent, &child); missing == 0;
       missing = dwarf_siblingof(&child, &child)) {
    visit(child);
  }
}

void IndexFunctions(Dwarf_Die parent, int depth, RangeIndex<Dwarf_Die>& index) {
  if (depth > kMaxNesting) return;
  ForEachChild(parent, [&](Dwarf_Die die) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram) AddRanges(die, die, index);
    if (tag != DW_TAG_inlined_subroutine && dwarf_haschildren(&die) > 0)
      IndexFunctions(die, depth + 1, index);
  });
}

// Appends the inlined calls under `scope` that hold the address, outermost
// first.
void FindInlinedCalls(Dwarf_Die scope, uint64_t address, int depth,
                      std::vector<Dwarf_Die>& calls) {
  bool found = depth > kMaxNesting;
  ForEachChild(scope, [&](Dwarf_Die die) {
    const int tag = dwarf_tag(&die);
    if (found || tag == DW_TAG_subprogram || dwarf_haspc(&die, address) <= 0)
      return;
    found = true;
    if (tag == DW_TAG_inlined_subroutine) calls.push_back(die);
    FindInlinedCalls(die, address, depth + 1, calls);
  });
}

uint32_t NumberAttribute(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
  return static_cast<uint32_t>(value);
}

const char* InheritedString(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

Dwarf_Die DeclarationOf(Dwarf_Die die) {
  for (int i = 0; i < kMaxNesting; ++i) {
    Dwarf_Attribute attribute;
    if (dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute),
                          &die) == nullptr &&
        dwarf_formref_die(dwarf_attr(&die, DW_AT_specification, &attribute),
                          &die) == nullptr) {
      break;
    }
  }
  return die;
}

// GCC gives a function with internal linkage no mangled name.
std::string ScopePrefix(Dwarf_Die declaration) {
  Dwarf_Die* found = nullptr;
  const int count = dwarf_getscopes_die(&declaration, &found);
  const auto free = [](Dwarf_Die* scopes) { std::free(scopes); };
  const std::unique_ptr<Dwarf_Die, decltype(free)> owner(found, free);
  std::string prefix;
  for (int i = count - 2; i > 0; --i) {  // Between the unit and the function.
    const int tag = dwarf_tag(&found[i]);
    const char* name = dwarf_diename(&found[i]);
    if (tag == DW_TAG_lexical_block) continue;
    prefix += name != nullptr           ? name
              : tag == DW_TAG_namespace ? "(anonymous namespace)"
                                        : "{unnamed}";
    prefix += "::";
  }
  return prefix;
}

std::string Absolute(Dwarf_Die unit, const char* file) {
  if (file == nullptr) return {};
  const char* folder = InheritedString(unit, DW_AT_comp_dir);
  return file[0] == '/' || folder == nullptr || folder[0] != '/'
             ? file
             : std::string(folder) + "/" + file;
}

}  // namespace

DwarfIndex::DwarfIndex(Elf* elf)
    : dwarf_(dwarf_begin_elf(elf, DWARF_C_READ, nullptr)) {
  Dwarf_CU* header = nullptr;
  uint8_t type = 0;
  Unit unit = {};
  while (dwarf_get_units(dwarf_, header, &header, nullptr, &type, &unit.lines,
                         &unit.content) == 0) {
    if (type != DW_UT_skeleton || unit.content.addr == nullptr)
      unit.content = unit.lines;
    AddRanges(unit.lines, unit, units_);
  }
  units_.Sort();
}

const RangeIndex<Dwarf_Die>& DwarfIndex::FunctionsOf(Unit unit) {
  const auto [entry, is_new] = functions_.try_emplace(unit.content.addr);
  if (is_new) {
    IndexFunctions(unit.content, 0, entry->second);
    entry->second.Sort();
  }
  return entry->second;
}

const std::string& DwarfIndex::NameOf(Dwarf_Die function) {
  const Dwarf_Die declaration = DeclarationOf(function);
  const auto [entry, is_new] = names_.try_emplace(declaration.addr);
  if (!is_new) return entry->second;
  const char* mangled = InheritedString(function, DW_AT_linkage_name);
  if (mangled == nullptr)
    mangled = InheritedString(function, DW_AT_MIPS_linkage_name);
  const char* name = InheritedString(function, DW_AT_name);
  if (mangled != nullptr &&
      (name == nullptr || std::string_view(mangled).starts_with("_Z"))) {
    entry->second = Demangle(mangled);
  } else if (name != nullptr) {
    entry->second = ScopePrefix(declaration) + name;
  }
  return entry->second;
}

std::vector<SymbolReader::SourceFrame> DwarfIndex::Describe(uint64_t address) {
  std::vector<SymbolReader::SourceFrame> frames(1);
  const auto* found_unit = units_.Find(address);
  if (found_unit == nullptr) return frames;
  Unit unit = found_unit->value;
  if (Dwarf_Line* line = dwarf_getsrc_die(&unit.lines, address)) {
    int number = 0;
    dwarf_lineno(line, &number);
    frames[0] = {{},
                 Absolute(unit.lines, dwarf_linesrc(line, nullptr, nullptr)),
                 static_cast<uint32_t>(number)};
  }
  const auto* function = FunctionsOf(unit).Find(address);
  if (function == nullptr) return frames;

  std::vector<Dwarf_Die> calls;
  FindInlinedCalls(function->value, address, 0, calls);
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit.lines, &files, nullptr);
  // Each inlined call names one frame, and says where the next one stands.
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
    frames.back().function = NameOf(*call);
    const char* file = dwarf_filesrc(
        files, NumberAttribute(*call, DW_AT_call_file), nullptr, nullptr);
    frames.push_back({{},
                      Absolute(unit.lines, file),
                      NumberAttribute(*call, DW_AT_call_line)});
  }
  frames.back().function = NameOf(function->value);
  return frames;
}

}  // namespace tickwalk::internal
