// Readers of the files in which a runtime names its generated code. They are
// read while they grow, so each takes its bytes in pieces of any size.
#ifndef TICKWALK_SYMBOLS_CODE_FILE_READER_H_
#define TICKWALK_SYMBOLS_CODE_FILE_READER_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "model/address_map.h"

namespace tickwalk::internal {

class CodeFileReader {
 public:
  explicit CodeFileReader(AddressMap& map) : map_(map) {}
  virtual ~CodeFileReader() = default;

  // `written_after` stands in where the file has no times.
  virtual void Read(std::string_view more, TimePoint written_after) = 0;
  // The file has been written anew, so the next bytes are its first.
  virtual void Rewind() = 0;
  // The writer has ended, so what is unfinished will stay so.
  virtual void Finish() {}

  // The first fault and its place, or empty. The rest is still read if it can
  // be.
  const std::string& fault() const { return fault_; }

  // If set, a jitdump's reader calls it for code that is made or moved.
  std::function<void(AddressRange, const CodeDescription&)> on_code;

 protected:
  AddressMap& map_;
  std::string fault_;
};

// Lines of `START SIZE name`, with the numbers in hex.
std::unique_ptr<CodeFileReader> MakePerfMapReader(AddressMap& map);
std::unique_ptr<CodeFileReader> MakeJitDumpReader(AddressMap& map);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_CODE_FILE_READER_H_
