#ifndef TICKWALK_SYMBOLS_ELF_ELF_FILE_H_
#define TICKWALK_SYMBOLS_ELF_ELF_FILE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_cursor.h"
#include "symbols/elf/file_content.h"

namespace tickwalk::internal {

// An ELF file of either word size, in this machine's byte order. Any bytes are
// safe input. It holds no descriptor. Every call may throw std::bad_alloc.
class ElfFile {
 public:
  struct Segment {
    uint32_t type;
    uint32_t flags;
    uint64_t offset;
    uint64_t address;
    uint64_t size;  // In memory.
    uint64_t alignment;

    bool is_code() const;
  };
  struct Section {
    std::string_view name;
    uint32_t type;
    uint32_t link;
    uint64_t flags;
    uint64_t address;
    uint64_t size;
    // Empty if this file has left the content out. Load it before reading it.
    std::string_view stored;
  };

  // Null unless it is a regular file, and ELF. Throws std::system_error if the
  // process has no descriptor to spare.
  static std::unique_ptr<ElfFile> Open(const std::string& path);
  static std::unique_ptr<ElfFile> FromImage(std::string image);
  ElfFile() = default;
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;

  const std::string& path() const { return path_; }  // Empty for an image.
  size_t size() const { return bytes_.size(); }
  std::string_view bytes() const { return Load(bytes_); }
  // Reads that part of the file, if need be, and returns it: see FileContent.
  std::string_view Load(std::string_view part) const;
  bool is_64_bit() const { return is_64_bit_; }
  uint16_t machine() const { return machine_; }
  uint64_t entry_point() const { return entry_point_; }
  const std::vector<Segment>& segments() const { return segments_; }
  const std::vector<Section>& sections() const { return sections_; }
  std::string_view BuildId() const;
  // The first code segment, made long enough to reach the end of the last.
  Segment CodeSpan() const;
  // The file's content from `address`, to the end of its segment at most.
  std::string_view BytesAt(uint64_t address, uint64_t size = UINT64_MAX) const;

  // Loads it too. Null if there is no such section, or it has no content in
  // this file.
  const Section* FindSection(std::string_view name) const;
  bool HasSection(std::string_view name) const {
    return FindUnloaded(name) != nullptr;
  }
  // A section's content, unpacked. It is empty if there is none, and lives as
  // long as this object.
  std::string_view Content(std::string_view name) {
    return Load(UnloadedContent(name));
  }
  // The same, for a caller that loads each part before it reads it.
  std::string_view UnloadedContent(std::string_view name);
  // Whether a section that was asked for could not be read or unpacked.
  bool has_unreadable_section() const {
    return has_unreadable_section_ || (content_ && content_->has_gaps());
  }

  // What it has allocated, in bytes. A mapped file does not count.
  size_t memory() const {
    return (content_ ? content_->memory() : image_.size()) + unpacked_size_ +
           sections_.size() * sizeof(Section);
  }
  // Whether the path now holds another file, or this one has been written to.
  bool IsStale() const { return content_ && content_->IsStale(); }

 private:
  const Section* FindUnloaded(std::string_view name) const;
  bool ReadHeaders();
  template <typename FileHeader, typename SegmentHeader, typename SectionHeader>
  void ReadTables();
  std::string_view Unpack(const Section& section);

  std::string path_;
  size_t unpacked_size_ = 0;
  std::string image_;
  std::unique_ptr<FileContent> content_;
  std::string_view bytes_;  // One of those two.
  bool is_64_bit_ = false;
  uint16_t machine_ = 0;
  uint64_t entry_point_ = 0;
  std::vector<Segment> segments_;
  std::vector<Section> sections_;
  std::map<const Section*, std::string_view> unpacked_;
  std::vector<std::unique_ptr<char[]>> unpacked_memory_;
  bool has_unreadable_section_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_ELF_ELF_FILE_H_
