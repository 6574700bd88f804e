#include <capstone/capstone.h>
#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/call_tree.h"
#include "views/listings.h"
#include "views/summary.h"

namespace tickwalk::internal {
namespace {

using Addresses = std::map<uint64_t, SelfAndTotal>;  // By offset in a mapping.

class Disassembler {
 public:
  explicit Disassembler(const SymbolReader::Code& code) {
    if (code.machine == EM_X86_64 || code.machine == EM_386)
      cs_open(CS_ARCH_X86, code.machine == EM_386 ? CS_MODE_32 : CS_MODE_64,
              &handle_);
    if (code.machine == EM_AARCH64)
      cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &handle_);
    if (handle_ == 0) return;
    cs_option(handle_, CS_OPT_SKIPDATA, CS_OPT_ON);
    count_ =
        cs_disasm(handle_, reinterpret_cast<const uint8_t*>(code.bytes.data()),
                  code.bytes.size(), code.address, 0, &instructions_);
  }
  ~Disassembler() {
    if (count_ != 0) cs_free(instructions_, count_);
    if (handle_ != 0) cs_close(&handle_);
  }
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;

  std::span<const cs_insn> instructions() const {
    return {instructions_, count_};
  }

 private:
  csh handle_ = 0;
  cs_insn* instructions_ = nullptr;
  size_t count_ = 0;
};

// By mapping.
std::map<uint32_t, Addresses> WeighAddresses(const ProfileData& data) {
  std::map<uint32_t, Addresses> weights;
  for (const ProfileData::Sample& sample : data.samples) {
    const SequenceTable::Sequence stack = data.stacks[sample.stack];
    for (const uint32_t index : std::set(stack.begin(), stack.end())) {
      const ProfileData::Location& location = data.locations[index];
      if (location.mapping == ProfileData::kNoMapping) continue;
      SelfAndTotal& weight =
          weights[location.mapping]
                 [location.address - data.mappings[location.mapping].start];
      weight.total += sample.weight;
      if (index == stack[0]) weight.self += sample.weight;
    }
  }
  return weights;
}

std::string ListCode(const ProfileData& data, SymbolReader& reader,
                     const SymbolReader::Code& code, const Addresses& hot) {
  const Disassembler disassembler(code);
  std::string out = Printable(reader.Describe(code.offset).back().function) +
                    "\n   total    self   address\n";
  if (disassembler.instructions().empty())
    return out + "Only x86 and AArch64 code can be disassembled.\n";
  std::string last_place;
  for (const cs_insn& instruction : disassembler.instructions()) {
    const uint64_t offset = code.offset + (instruction.address - code.address);
    SelfAndTotal sum;  // A caller's address lies inside its call.
    for (auto at = hot.lower_bound(offset);
         at != hot.end() && at->first < offset + instruction.size; ++at) {
      sum.total += at->second.total;
      sum.self += at->second.self;
    }
    const SourceFrame source = reader.Describe(offset)[0];
    const std::string place =
        source.line != 0
            ? fmt::format("{}:{}", Printable(BaseName(source.file)),
                          source.line)
            : "";
    out += sum.total == 0 ? std::string(16, ' ')
                          : fmt::format("{:7.1f}% {:6.1f}%",
                                        Percent(sum.total, data.total_weight),
                                        Percent(sum.self, data.total_weight));
    const std::string text =
        fmt::format("{} {}", instruction.mnemonic, instruction.op_str);
    out += place == std::exchange(last_place, place)
               ? fmt::format(" {:9x}  {}\n", instruction.address, text)
               : fmt::format(" {:9x}  {:48} {}\n", instruction.address, text,
                             place);
  }
  return out;
}

}  // namespace

std::string WriteInstructionListing(const ProfileData& data,
                                    const NameFilter& is_wanted,
                                    const SymbolSource& symbols) {
  std::vector<bool> wanted;
  for (const ProfileData::Function& function : data.functions)
    wanted.push_back(is_wanted(function.name));
  std::map<uint32_t, std::set<uint64_t>> offsets;
  for (const ProfileData::Location& location : data.locations) {
    if (location.mapping != ProfileData::kNoMapping &&
        std::ranges::any_of(location.lines, [&](const auto& line) {
          return wanted[line.function];
        }))
      offsets[location.mapping].insert(location.address -
                                       data.mappings[location.mapping].start);
  }
  std::map<uint32_t, Addresses> weights = WeighAddresses(data);
  std::string out;
  for (const auto& [mapping, in_mapping] : offsets) {
    const std::unique_ptr<SymbolReader> reader =
        SymbolReader::Open(data.mappings[mapping], symbols);
    std::set<uint64_t> listed;
    bool is_missing = false;
    for (const uint64_t offset : in_mapping) {
      const SymbolReader::Code code =
          reader ? reader->FunctionCode(offset) : SymbolReader::Code();
      is_missing |= code.bytes.empty();
      if (!code.bytes.empty() && listed.insert(code.offset).second)
        out += (out.empty() ? "" : "\n") +
               ListCode(data, *reader, code, weights[mapping]);
    }
    if (is_missing) {
      out += fmt::format(
          "Some code of {} cannot be shown: it has no unwind table, or the "
          "file is not here. Give its folder with --symbols.\n",
          Printable(data.mappings[mapping].path));
    }
  }
  return offsets.empty() ? "Those functions are in no module, so their code "
                           "cannot be shown.\n"
                         : out;
}

}  // namespace tickwalk::internal
