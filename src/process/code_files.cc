#include "process/code_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "model/text.h"
#include "platform/posix/cpu_clock.h"
#include "runtime/code_info.h"

namespace tickwalk::internal {

namespace {

// Code whose table is missing or malformed is walked by its frame pointer.
void PostRules(RuleBoard& board, uintptr_t process, AddressRange range,
               const CodeDescription& code) {
  constexpr int kMaxRows = 1000;
  if (board.Find(process, range.begin) || board.Find(process, range.end - 1))
    board.Post(process, range, PackedRule());
  CodeDescription tables;
  tables.name = "?";
  tables.size = range.size();
  tables.eh_frame = code.eh_frame;
  std::shared_ptr<const CodeInfo> info;
  if (code.eh_frame.empty() || !CodeInfo::Create(std::move(tables), &info).ok())
    return;
  int rows = 0;
  for (const Fde& function : info->functions) {
    UnwindRow row;
    for (uintptr_t offset = function.code.begin;
         offset < function.code.end && ++rows <= kMaxRows &&
         info->FindRow(offset, &row) && row.code.end > offset;
         offset = row.code.end) {
      board.Post(process, {range.begin + offset, range.begin + row.code.end},
                 PackedRule::Pack(ToRule(row)));
    }
  }
}

}  // namespace

CodeFiles::CodeFiles(uint64_t process, timespec not_before, AddressMap& map,
                     RuleBoard& rules)
    : process_(process),
      id_in_names_(std::to_string(ReadInnerId(process))),
      not_before_(ToNanos(not_before)),
      files_{{MakeJitDumpReader(map)}, {MakePerfMapReader(map)}} {
  files_[0].reader->on_code = [&rules, process](AddressRange range,
                                                const CodeDescription& code) {
    PostRules(rules, static_cast<uintptr_t>(process), range, code);
  };
  // A process in a container has its own root.
  root_ = Descriptor(
      open(fmt::format("/proc/{}/root", process).c_str(), O_PATH | O_CLOEXEC));
  if (root_) root_path_ = fmt::format("/proc/self/fd/{}", root_.number());
  // A process that was running already may have written its files long ago.
  if (const std::optional<TaskStatus> status = ReadProcessStatus(process)) {
    const Nanos age =
        ReadClock(CLOCK_BOOTTIME).value_or(Nanos()) - status->started_at;
    not_before_ = std::min(
        not_before_, ReadClock(CLOCK_REALTIME_COARSE).value_or(Nanos()) - age);
  }
}

// Anyone can write to /tmp, so only a regular, recent file of the user's is
// read.
void CodeFiles::TryToOpen(File& file, const std::string& path) const {
  struct stat status = {};
  // A runtime may remove its file and make a new one.
  if (file.descriptor &&
      (path != file.path || lstat(path.c_str(), &status) != 0 ||
       status.st_ino == file.status.st_ino))
    return;
  Descriptor opened(
      open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (opened && fstat(opened.number(), &status) == 0 &&
      S_ISREG(status.st_mode) &&
      (status.st_uid == geteuid() || geteuid() == 0) &&
      ToNanos(status.st_ctim) >= not_before_) {
    file.descriptor = std::move(opened);
    file.path = path;
  }
}

void CodeFiles::ReadMore(File& file) const {
  const int descriptor = file.descriptor.number();
  const auto read_at = [descriptor](off_t offset, size_t size) {
    std::string bytes(size, '\0');
    bytes.resize(static_cast<size_t>(
        std::max<ssize_t>(pread(descriptor, bytes.data(), size, offset), 0)));
    return bytes;
  };
  // A runtime may write its whole map again at each dump. The file has then
  // changed without growing, or what was read last is no longer in its place.
  const struct stat before = file.status;
  fstat(descriptor, &file.status);
  const bool has_changed =
      ToNanos(file.status.st_mtim) != ToNanos(before.st_mtim);
  if ((has_changed && file.status.st_size <= before.st_size) ||
      read_at(file.offset - static_cast<off_t>(file.last_read.size()),
              file.last_read.size()) != file.last_read) {
    file.reader->Rewind();
    file.offset = 0;
    file.last_read.clear();
  }
  constexpr size_t kKept = 4096;
  for (std::string bytes; !(bytes = read_at(file.offset, 65'536)).empty();) {
    file.reader->Read(bytes, read_at_);
    file.offset += static_cast<off_t>(bytes.size());
    file.last_read += bytes;
    file.last_read.erase(
        0, file.last_read.size() - std::min(file.last_read.size(), kKept));
  }
}

void CodeFiles::Update(bool has_ended) {
  const TimePoint now = Clock::now();
  if (now >= next_search_ || has_ended) {
    mappings_.Read(process_);
    // A runtime maps its jitdump, which is how perf too hears of it.
    const std::string name = fmt::format("/jit-{}.dump", id_in_names_);
    for (const std::string& path : {root_path_ + mappings_.FindPath(name),
                                    "." + name, root_path_ + "/tmp" + name})
      TryToOpen(files_[0], path);
    search_pause_ = std::min<Nanos>(2 * search_pause_, std::chrono::seconds(2));
    next_search_ = now + search_pause_;
  }
  TryToOpen(files_[1],
            fmt::format("{}/tmp/perf-{}.map", root_path_, id_in_names_));
  for (File& file : files_) {
    if (!file.descriptor) continue;
    ReadMore(file);
    if (!has_ended) continue;
    file.reader->Finish();
    file.descriptor = {};
  }
  read_at_ = now;
}

void CodeFiles::TakeFaults(std::vector<std::string>* faults) {
  for (File& file : files_) {
    if (file.reader->fault().empty() || std::exchange(file.is_reported, true))
      continue;
    faults->push_back(fmt::format(
        "some names may be missing: '{}' is faulty {}",
        Printable(file.path.substr(
            file.path.starts_with(root_path_) ? root_path_.size() : 0)),
        file.reader->fault()));
  }
}

}  // namespace tickwalk::internal
