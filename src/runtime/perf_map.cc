// One line for each function: its start and size in hexadecimal, and its name.
#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "platform/perf_file.h"
#include "runtime/code_log.h"

namespace tickwalk::internal {
namespace {

class PerfMap final : public CodeLog {
 public:
  Status Open() {
    return PerfFile::Create("/tmp/perf-", ".map", false, &file_);
  }

  Status Write(const PlacedCode& code) override {
    char place[40];
    std::snprintf(place, sizeof place, "%" PRIxPTR " %" PRIxPTR " ",
                  code.range.begin, code.range.size());
    std::string line = place + code.info->description.name;
    std::replace_if(
        line.begin(), line.end(),
        [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
    line += '\n';
    return file_->Append(
        {reinterpret_cast<const uint8_t*>(line.data()), line.size()});
  }

  Status Finish() override { return {}; }

 private:
  std::unique_ptr<PerfFile> file_;
};

}  // namespace

Status OpenPerfMap(std::unique_ptr<CodeLog>* log) {
  auto map = std::make_unique<PerfMap>();
  Status status = map->Open();
  if (status.ok()) *log = std::move(map);
  return status;
}

}  // namespace tickwalk::internal
