#include "symbols/symbol_reader.h"

#include <elf.h>
#include <fmt/format.h>

#include <utility>

#include "arch/x86/entry_routine.h"
#include "model/text.h"
#include "symbols/demangle.h"
#include "symbols/elf/debug_files.h"
#include "symbols/elf/dwarf_index.h"
#include "symbols/elf/function_ranges.h"
#include "symbols/elf/guest_module.h"
#include "symbols/elf/symbol_table.h"

namespace tickwalk::internal {
namespace {

// The file's own address for the start of a mapping. Other tools start theirs
// at a page, which can be before the code segment.
std::optional<uint64_t> AddressOfMapping(const ElfFile& file,
                                         uint64_t file_offset) {
  const bool has_true_offsets =
      file.HasSection(".text") || file.sections().empty();
  for (const ElfFile::Segment& segment : file.segments()) {
    if (!segment.is_code()) continue;
    // A debug file has lost the offsets, but a segment's address and its offset
    // are always equal modulo its alignment.
    if (!has_true_offsets) {
      return segment.address -
             (segment.address - file_offset) %
                 std::max<uint64_t>(segment.alignment, kMinPageSize);
    }
    if (file_offset < segment.offset + segment.size)
      return segment.address + (file_offset - segment.offset);
  }
  return std::nullopt;
}

uint64_t FindMain(const ElfFile& file) {
  constexpr uint64_t kMaxEntryRoutine = 256;
  const uint64_t entry = file.entry_point();
  return file.machine() == EM_X86_64 && entry != 0
             ? x86::FindMain(file.BytesAt(entry, kMaxEntryRoutine), entry)
             : 0;
}

class ElfSymbolReader final : public SymbolReader {
 public:
  ElfSymbolReader(std::unique_ptr<DebugFiles> files, uint64_t code_address,
                  std::string name)
      : files_(std::move(files)),
        code_address_(code_address),
        name_(std::move(name)),
        symbols_({&files_->module(), files_->separate(), files_->embedded()}),
        dwarf_(*files_),
        guest_table_(GuestModule(files_->module()).ReadTable()),
        main_(FindMain(files_->module())) {}

  std::vector<SourceFrame> Describe(uint64_t offset) override {
    const uint64_t address = code_address_ + offset;
    std::vector<SourceFrame> frames;
    if (guest_table_) frames = guest_table_->Describe(address);
    if (!frames.empty()) return frames;
    frames = dwarf_.Describe(address);
    std::string& function = frames.back().function;
    std::string_view symbol = symbols_.Find(address);
    if (symbol.empty() && function.empty())
      symbol = symbols_.Find(FunctionStart(offset));
    if (!symbol.empty()) function = NameOf(symbol);
    // A stripped program still shows where it starts.
    if (function.empty() && main_ != 0 && FunctionStart(offset) == main_)
      function = "main";
    if (function.empty() && IsInPlt(address)) function = name_ + "@plt";
    return frames;
  }

  uint64_t FunctionStart(uint64_t offset) override {
    const AddressRange function = FunctionAt(offset);
    return !function.empty() ? function.begin : code_address_ + offset;
  }

  std::string NameLock(uint64_t offset) override {
    const uint64_t address = code_address_ + offset;
    if (std::ranges::none_of(files_->module().segments(),
                             [address](const ElfFile::Segment& segment) {
                               return segment.type == PT_LOAD &&
                                      address - segment.address < segment.size;
                             }))
      return {};
    if (!variables_)
      variables_.emplace(SymbolTable(
          {&files_->module(), files_->separate(), files_->embedded()},
          SymbolTable::Of::kVariables));
    std::string name = Demangle(std::string(variables_->Find(address)));
    // A larger variable may hold several locks, so the name says which it is.
    constexpr uint64_t kLargestLock = 64;
    const auto [start, size] = variables_->ExtentAround(address);
    return size > kLargestLock && address != start
               ? fmt::format("{}+{:#x}", name, address - start)
               : name;
  }

  std::string_view problem() const override {
    const GuestRuntime* runtime = RuntimeOfUnknownTable();
    return runtime != nullptr ? runtime->unknown_table_warning
                              : files_->problem();
  }
  bool lacks_only_inlined_names() const override {
    return RuntimeOfUnknownTable() == nullptr &&
           files_->lacks_only_inlined_names();
  }

  Code FunctionCode(uint64_t offset) override {
    const AddressRange function = FunctionAt(offset);
    const uint64_t start = function.begin;
    const ElfFile& file = files_->module();
    for (const ElfFile::Section& section : file.sections()) {
      if (function.empty() || (section.flags & SHF_EXECINSTR) == 0 ||
          start - section.address >= section.size)
        continue;
      return {file.machine(), start - code_address_, start,
              file.Load(Slice(section.stored, start - section.address,
                              function.size()))};
    }
    return {};
  }

  size_t memory() const override {
    size_t sum = symbols_.memory() + dwarf_.memory() +
                 (functions_ ? functions_->memory() : 0) +
                 (variables_ ? variables_->memory() : 0);
    files_->ForEachFile([&](const ElfFile& file) { sum += file.memory(); });
    return sum;
  }
  bool HasStaleFile() const override {
    bool is_stale = false;
    files_->ForEachFile(
        [&](const ElfFile& file) { is_stale |= file.IsStale(); });
    return is_stale;
  }

 private:
  const GuestRuntime* RuntimeOfUnknownTable() const {
    return guest_table_ && !guest_table_->has_misread()
               ? nullptr
               : GuestModule(files_->module()).FindBuilder();
  }

  AddressRange FunctionAt(uint64_t offset) {
    if (!functions_) functions_.emplace(files_->module());
    return functions_->Find(code_address_ + offset);
  }

  // Addresses come in order, so those of one function come together.
  const std::string& NameOf(std::string_view symbol) {
    if (symbol != last_symbol_) {
      last_name_ = Demangle(std::string(symbol));
      last_symbol_ = symbol;
    }
    return last_name_;
  }

  bool IsInPlt(uint64_t address) const {
    const std::vector<ElfFile::Section>& sections = files_->module().sections();
    return std::any_of(
        sections.begin(), sections.end(), [address](const auto& section) {
          return address - section.address < section.size &&
                 (section.name.starts_with(".plt") || section.name == ".iplt");
        });
  }

  std::unique_ptr<DebugFiles> files_;
  uint64_t code_address_;
  std::string name_;
  SymbolTable symbols_;
  std::optional<SymbolTable> variables_;
  DwarfIndex dwarf_;
  std::unique_ptr<GuestTable> guest_table_;
  uint64_t main_;
  std::optional<FunctionRanges> functions_;
  std::string_view last_symbol_;
  std::string last_name_;
};

}  // namespace

std::unique_ptr<SymbolReader> SymbolReader::Open(
    const ProfileData::Mapping& mapping, const SymbolSource& source) {
  std::unique_ptr<DebugFiles> files = DebugFiles::Find(mapping, source);
  const std::optional<uint64_t> address =
      files ? AddressOfMapping(files->module(), mapping.file_offset)
            : std::nullopt;
  if (!address) return nullptr;
  return std::make_unique<ElfSymbolReader>(std::move(files), *address,
                                           BaseName(mapping.path));
}

}  // namespace tickwalk::internal
