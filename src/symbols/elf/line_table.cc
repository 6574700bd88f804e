#include "symbols/elf/line_table.h"

#include <algorithm>

#include "symbols/elf/elf_file.h"

namespace tickwalk::internal {

struct LineTable::Header {
  uint8_t instruction_size = 0;
  int8_t line_base = 0;
  uint8_t line_range = 0;
  uint8_t first_special_opcode = 0;
  std::string_view operand_counts;  // Of each standard opcode, from 1 on.
};

std::string JoinPath(std::string_view folder, std::string_view path) {
  if (folder.empty() || path.starts_with('/')) return std::string(path);
  return std::string(folder)
      .append(folder.ends_with('/') ? "" : "/")
      .append(path);
}

LineTable::LineTable(const DwarfUnit& unit)
    : unit_folder_(unit.Text(unit.root()[DwarfEntry::kFolder])) {
  const DwarfValue& offset = unit.root()[DwarfEntry::kLineTable];
  if (!offset) return;
  const DwarfSections& sections = unit.file().sections();
  std::string_view bytes = Slice(sections.line, offset.number);
  constexpr uint64_t kMaxLengthSize = 12;
  sections.Load(Slice(bytes, 0, kMaxLengthSize));
  ByteCursor length(bytes);
  DwarfEncoding encoding = unit.encoding();
  bytes = sections.Load(Slice(bytes, 0, encoding.ReadLength(length)));
  ByteCursor in(bytes, length.position());
  encoding.version = in.Read<uint16_t>();
  if (encoding.version >= 5) in.Skip(2);
  const uint64_t header_size = in.ReadNumber(encoding.offset_size);
  ByteCursor program(bytes, in.position() + header_size);

  Header header;
  header.instruction_size = in.Read<uint8_t>();
  in.Skip(encoding.version >= 4 ? 2 : 1);
  header.line_base = in.Read<int8_t>();
  header.line_range = in.Read<uint8_t>();
  header.first_special_opcode = in.Read<uint8_t>();
  if (header.line_range == 0 || header.first_special_opcode == 0) return;
  header.operand_counts =
      Slice(bytes, in.Skip(header.first_special_opcode - 1U).begin);
  if (encoding.version >= 5) {
    folders_ = ReadFileList(in, encoding, unit);
    files_ = ReadFileList(in, encoding, unit);
  } else {
    ReadOldFileLists(in);
  }
  if (in.ok()) RunProgram(program, header, unit.file().lowest_code());
}

void LineTable::ReadOldFileLists(ByteCursor& in) {
  // Both lists count from 1. Folder 0 is the unit's own.
  folders_.resize(1);
  files_.resize(1);
  for (std::string_view name; !(name = in.ReadTerminated()).empty();)
    folders_.push_back({name});
  for (std::string_view name; !(name = in.ReadTerminated()).empty();) {
    files_.push_back({name, in.ReadUleb128()});
    in.ReadUleb128();  // Its time and its size.
    in.ReadUleb128();
  }
}

std::vector<LineTable::File> LineTable::ReadFileList(
    ByteCursor& in, const DwarfEncoding& encoding, const DwarfUnit& unit) {
  constexpr uint64_t kPath = 1;  // DW_LNCT_*
  constexpr uint64_t kFolderIndex = 2;
  std::vector<std::pair<uint64_t, uint64_t>> columns(in.Read<uint8_t>());
  for (auto& [content, form] : columns) {
    content = in.ReadUleb128();
    form = in.ReadUleb128();
  }
  const uint64_t count = in.ReadUleb128();
  std::vector<File> files(count <= in.rest().size() ? static_cast<size_t>(count)
                                                    : 0);
  for (File& file : files) {
    for (const auto& [content, form] : columns) {
      const DwarfValue value = encoding.ReadValue(in, form);
      if (content == kPath) file.name = unit.Text(value);
      if (content == kFolderIndex) file.folder = value.number;
    }
  }
  return files;
}

void LineTable::RunProgram(ByteCursor& in, const Header& header,
                           uint64_t lowest_code) {
  enum Opcode : uint8_t {  // DW_LNS_*
    kExtended,
    kCopy,
    kAdvancePc,
    kAdvanceLine,
    kSetFile,
    kAddConstant = 8,
    kAddFixed
  };
  enum ExtendedOpcode : uint8_t { kEndSequence = 1, kSetAddress };
  constexpr Row kFirstRow = {0, 1, 1};
  Row row = kFirstRow;
  size_t sequence_start = 0;
  const auto advance_as = [&](unsigned opcode) {
    const unsigned steps =
        (opcode - header.first_special_opcode) / header.line_range;
    row.address += uint64_t{steps} * header.instruction_size;
  };
  const auto end_sequence = [&] {
    if (sequence_start < rows_.size() &&
        rows_[sequence_start].address >= std::max<uint64_t>(lowest_code, 2)) {
      sequences_.Add(rows_[sequence_start].address, row.address,
                     {sequence_start, rows_.size()});
      sequence_start = rows_.size();
    }
    rows_.resize(sequence_start);  // Drops code that the linker discarded.
    row = kFirstRow;
  };
  while (!in.AtEnd()) {
    const auto opcode = in.Read<uint8_t>();
    if (opcode >= header.first_special_opcode) {
      advance_as(opcode);
      row.line += static_cast<uint32_t>(header.line_base +
                                        (opcode - header.first_special_opcode) %
                                            header.line_range);
      rows_.push_back(row);
    } else if (opcode == kExtended) {
      const uint64_t size = in.ReadUleb128();
      ByteCursor operands = in;
      in.Skip(size);
      const auto extended = operands.Read<uint8_t>();
      if (extended == kSetAddress)
        row.address = operands.ReadNumber(size == 5 ? 4 : 8);
      if (extended == kEndSequence) end_sequence();
    } else if (opcode == kCopy) {
      rows_.push_back(row);
    } else if (opcode == kAdvancePc) {
      row.address += in.ReadUleb128() * header.instruction_size;
    } else if (opcode == kAdvanceLine) {
      row.line += static_cast<uint32_t>(in.ReadSleb128());
    } else if (opcode == kSetFile) {
      row.file = static_cast<uint32_t>(in.ReadUleb128());
    } else if (opcode == kAddConstant) {
      advance_as(255);
    } else if (opcode == kAddFixed) {
      row.address += in.Read<uint16_t>();
    } else {
      for (int i = 0; i < header.operand_counts[opcode - 1U]; ++i)
        in.ReadUleb128();
    }
  }
  sequences_.Sort();
}

const LineTable::Row* LineTable::Find(uint64_t address) const {
  const auto* sequence = sequences_.Find(address);
  if (sequence == nullptr) return nullptr;
  // Of several rows at one address the last counts. The first row is known to
  // start at or before the address.
  return std::partition_point(
             rows_.data() + sequence->value.first + 1,
             rows_.data() + sequence->value.second,
             [address](const Row& row) { return row.address <= address; }) -
         1;
}

std::string LineTable::PathOf(uint64_t file) const {
  if (file >= files_.size() || files_[static_cast<size_t>(file)].name.empty())
    return {};
  const auto& [name, folder] = files_[static_cast<size_t>(file)];
  const std::string path = JoinPath(
      folder < folders_.size() ? folders_[static_cast<size_t>(folder)].name
                               : "",
      name);
  return JoinPath(unit_folder_.starts_with('/') ? unit_folder_ : "", path);
}

}  // namespace tickwalk::internal
