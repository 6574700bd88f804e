#include "cli/record/code_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tuple>
#include <utility>

#include "formats/named_stacks.h"
#include "profile/guest_names.h"

namespace tickwalk::internal {

CodeFiles::CodeFiles(uint64_t process, timespec not_before)
    : process_(process),
      not_before_(not_before),
      files_{{MakeJitDumpReader()}, {MakePerfMapReader()}} {}

CodeFiles::~CodeFiles() {
  for (const File& file : files_) {
    if (file.descriptor >= 0) close(file.descriptor);
  }
}

// Anyone may have put anything in /tmp.
void CodeFiles::TryToOpen(File& file, const std::string& path) const {
  if (file.descriptor >= 0) return;
  const int opened =
      open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (opened < 0) return;
  struct stat status = {};
  if (fstat(opened, &status) == 0 && S_ISREG(status.st_mode) &&
      (status.st_uid == geteuid() || geteuid() == 0) &&
      std::tie(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) >=
          std::tie(not_before_.tv_sec, not_before_.tv_nsec)) {
    file.descriptor = opened;
    file.path = path;
  } else {
    close(opened);
  }
}

void CodeFiles::Update(bool has_ended) {
  const TimePoint now = Clock::now();
  if (now >= next_search_ || has_ended) {
    mappings_.Read(process_);
    // A runtime maps its jitdump, which is how perf too hears of it.
    const std::string name = fmt::format("/jit-{}.dump", process_);
    for (const std::string& path :
         {mappings_.FindPath(name), "." + name, "/tmp" + name})
      TryToOpen(files_[0], path);
    search_pause_ = std::min<Nanos>(2 * search_pause_, std::chrono::seconds(2));
    next_search_ = now + search_pause_;
  }
  TryToOpen(files_[1], fmt::format("/tmp/perf-{}.map", process_));
  for (File& file : files_) {
    if (file.descriptor < 0) continue;
    char bytes[65'536];
    for (ssize_t size = 0;
         (size = read(file.descriptor, bytes, sizeof bytes)) > 0;)
      file.reader->Read({bytes, static_cast<size_t>(size)}, read_at_);
    if (!has_ended) continue;
    file.reader->Finish();
    close(std::exchange(file.descriptor, -1));
  }
  read_at_ = now;
}

Subject::SourceFrames CodeFiles::Describe(uintptr_t address,
                                          TimePoint time) const {
  for (const File& file : files_) {
    if (const CodeHistory::Piece* piece =
            file.reader->history().Find(address, time))
      return DescribeGuestCode(*piece->code, address - piece->range.begin);
  }
  return {};
}

void CodeFiles::TakeFaults(std::vector<std::string>* faults) {
  for (File& file : files_) {
    if (file.reader->fault().empty() || std::exchange(file.is_reported, true))
      continue;
    faults->push_back(
        fmt::format("some names may be missing: '{}' is faulty {}",
                    Printable(file.path), file.reader->fault()));
  }
}

}  // namespace tickwalk::internal
