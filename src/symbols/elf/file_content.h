#ifndef TICKWALK_SYMBOLS_ELF_FILE_CONTENT_H_
#define TICKWALK_SYMBOLS_ELF_FILE_CONTENT_H_

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tickwalk::internal {

// A regular file's bytes, at one address. It holds no descriptor.
//
// If another program truncates a file that is mapped, reading the lost part
// raises SIGBUS. So the file is copied instead, piece by piece as it is needed.
// One thread uses it at a time.
class FileContent {
 public:
  // For a process that survives that signal: files are mapped from now on.
  static void AllowMapping();

  // Null unless it is a regular file with some content. This and Load throw
  // std::system_error if the process has no descriptor to spare.
  static std::unique_ptr<FileContent> Open(const std::string& path);
  FileContent() = default;
  ~FileContent();
  FileContent(const FileContent&) = delete;
  FileContent& operator=(const FileContent&) = delete;

  // What has not been loaded reads as zeros.
  std::string_view bytes() const { return bytes_; }
  // Does nothing for memory outside bytes(), or once the file has changed.
  void Load(std::string_view part);

  size_t memory() const { return loaded_size_; }
  // Whether a part could not be loaded, since the file had changed or gone.
  bool has_gaps() const { return has_gaps_; }
  // Whether the path now holds another file, or this one has been written to.
  bool IsStale() const;

 private:
  static constexpr size_t kPieceSize = 16 << 10;

  void LoadPieces(size_t first, size_t end);

  std::string path_;
  std::array<int64_t, 3> stamp_ = {};  // Its inode, size and time of change.
  std::string_view bytes_;
  std::vector<bool> is_loaded_;  // For each piece. Empty if it is mapped.
  size_t loaded_size_ = 0;
  bool has_gaps_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_ELF_FILE_CONTENT_H_
