#ifndef TICKWALK_SYMBOLS_ELF_LINE_TABLE_H_
#define TICKWALK_SYMBOLS_ELF_LINE_TABLE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/elf/dwarf_unit.h"
#include "symbols/elf/range_index.h"

namespace tickwalk::internal {

// One unit's part of .debug_line. Any bytes are safe input.
class LineTable {
 public:
  struct Row {
    uint64_t address;
    uint32_t file;
    uint32_t line;
  };

  explicit LineTable(const DwarfUnit& unit);

  // Null if the table does not cover the address.
  const Row* Find(uint64_t address) const;
  // The path of the file with this number, or empty.
  std::string PathOf(uint64_t file) const;

  size_t memory() const {
    return rows_.capacity() * sizeof(Row) + files_.capacity() * sizeof(File) +
           sequences_.memory();
  }

 private:
  struct File {
    std::string_view name;
    uint64_t folder = 0;
  };
  struct Header;

  void ReadOldFileLists(ByteCursor& in);
  static std::vector<File> ReadFileList(ByteCursor& in,
                                        const DwarfEncoding& encoding,
                                        const DwarfUnit& unit);
  void RunProgram(ByteCursor& in, const Header& header, uint64_t lowest_code);

  std::string_view unit_folder_;  // Where the compiler ran.
  std::vector<File> folders_;
  std::vector<File> files_;
  std::vector<Row> rows_;
  RangeIndex<std::pair<size_t, size_t>> sequences_;  // Each a run of rows.
};

// `path`, taken from `folder` unless it is absolute.
std::string JoinPath(std::string_view folder, std::string_view path);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_ELF_LINE_TABLE_H_
