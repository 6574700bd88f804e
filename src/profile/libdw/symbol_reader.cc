#include "profile/symbol_reader.h"

#include <utility>

#include "dwarf/eh_frame.h"
#include "profile/demangle.h"
#include "profile/libdw/dwarf_index.h"
#include "profile/libdw/elf_file.h"
#include "profile/libdw/symbol_table.h"

namespace tickwalk::internal {
namespace {

RangeIndex<bool> IndexUnwindRecords(const ElfFile& file) {
  RangeIndex<bool> index;
  Elf_Scn* section = file.FindSection(".eh_frame");
  const Elf_Data* data = elf_rawdata(section, nullptr);
  GElf_Shdr header;
  if (data == nullptr || gelf_getshdr(section, &header) == nullptr)
    return index;
  const auto begin = static_cast<uintptr_t>(header.sh_addr);
  for (const AddressRange& range :
       ListFdeRanges({begin, begin + data->d_size}, data->d_buf)) {
    index.Add(range.begin, range.end, true);
  }
  index.Sort();
  return index;
}

class ElfSymbolReader final : public SymbolReader {
 public:
  ElfSymbolReader(std::unique_ptr<ElfFile> file,
                  std::unique_ptr<ElfFile> debug_file, uint64_t code_address)
      : file_(std::move(file)),
        debug_file_(std::move(debug_file)),
        code_address_(code_address),
        symbols_(*file_, debug_file_.get()),
        dwarf_((debug_file_ ? debug_file_ : file_)->elf()) {}

  std::vector<SourceFrame> Describe(uint64_t offset) override {
    std::vector<SourceFrame> frames = dwarf_.Describe(code_address_ + offset);
    std::string_view symbol = symbols_.Find(code_address_ + offset);
    if (symbol.empty() && frames.back().function.empty())
      symbol = symbols_.Find(FunctionStart(offset));
    if (!symbol.empty()) frames.back().function = Demangle(std::string(symbol));
    return frames;
  }

  uint64_t FunctionStart(uint64_t offset) override {
    if (!unwind_records_) unwind_records_ = IndexUnwindRecords(*file_);
    const auto* record = unwind_records_->Find(code_address_ + offset);
    return record != nullptr ? record->begin : code_address_ + offset;
  }

 private:
  std::unique_ptr<ElfFile> file_;
  std::unique_ptr<ElfFile> debug_file_;
  uint64_t code_address_;
  SymbolTable symbols_;
  DwarfIndex dwarf_;
  std::optional<RangeIndex<bool>> unwind_records_;
};

// Without a build id, the layout is all that can be compared.
bool Fits(const ElfFile& file, const ProfileData::Mapping& mapping) {
  const std::optional<GElf_Phdr> code = file.FirstCodeSegment();
  return code && file.BuildId() == mapping.build_id &&
         (!mapping.build_id.empty() ||
          (code->p_offset == mapping.file_offset &&
           code->p_memsz == mapping.limit - mapping.start));
}

// One that has the module's build id and the named section.
std::unique_ptr<ElfFile> FindCandidate(const ProfileData::Mapping& mapping,
                                       const SymbolSource& source,
                                       const char* section) {
  if (mapping.build_id.empty()) return nullptr;
  for (const std::string& path : source.candidates) {
    std::unique_ptr<ElfFile> file = ElfFile::Open(path);
    if (file && Fits(*file, mapping) && file->FindSection(section) != nullptr)
      return file;
  }
  return nullptr;
}

std::unique_ptr<ElfFile> OpenModule(const ProfileData::Mapping& mapping,
                                    const SymbolSource& source) {
  if (!source.image.empty()) return ElfFile::FromImage(source.image);
  for (const std::string& path : {source.stable_path, mapping.path}) {
    std::unique_ptr<ElfFile> file = ElfFile::Open(path);
    if (file && Fits(*file, mapping)) return file;
  }
  std::unique_ptr<ElfFile> file = FindCandidate(mapping, source, ".text");
  if (!file) file = FindCandidate(mapping, source, ".symtab");
  return file ? std::move(file) : FindDebugFileByBuildId(mapping.build_id);
}

}  // namespace

std::unique_ptr<SymbolReader> SymbolReader::Open(
    const ProfileData::Mapping& mapping, const SymbolSource& source) {
  std::unique_ptr<ElfFile> file = OpenModule(mapping, source);
  const std::optional<GElf_Phdr> code =
      file ? file->FirstCodeSegment() : std::nullopt;
  if (!code) return nullptr;
  std::unique_ptr<ElfFile> debug_file;
  if (file->FindSection(".debug_info") == nullptr) {
    debug_file = FindCandidate(mapping, source, ".debug_info");
    if (!debug_file) debug_file = file->FindDebugFile(mapping.path);
    if (!debug_file && file->FindSection(".symtab") == nullptr)
      debug_file = FindCandidate(mapping, source, ".symtab");
  }
  // Other tools start a mapping at a page. A debug file's offsets mean nothing.
  const uint64_t shift = file->FindSection(".text") != nullptr
                             ? mapping.file_offset - code->p_offset
                             : 0;
  return std::make_unique<ElfSymbolReader>(
      std::move(file), std::move(debug_file), code->p_vaddr + shift);
}

}  // namespace tickwalk::internal
