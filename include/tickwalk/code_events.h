// Generated code and bytecode. The same events feed the walker, a profile's
// names, the perf map and the jitdump. All is thread-safe; none is signal-safe.
#ifndef TICKWALK_CODE_EVENTS_H_
#define TICKWALK_CODE_EVENTS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tickwalk/export.h"
#include "tickwalk/status.h"

namespace tickwalk {

enum class CodeKind : uint8_t {
  kFunction,  // A guest function's machine code.
  kStub,      // The runtime's own generated code.
  kBytecode,  // Never read, nor written to the perf map or the jitdump.
};

struct SourcePosition {
  uint32_t offset = 0;  // It holds from here to the next one's. They rise.
  uint32_t line = 0;
  uint32_t column = 0;
  // Index of the inlined function that the line is in, if any.
  int inlined = -1;
};

struct InlinedFunction {
  std::string name;
  std::string file;
  uint32_t call_line = 0;
  // Index of an earlier one, or -1 for the code's own function.
  int caller = -1;
};

struct CodeDescription {
  CodeKind kind = CodeKind::kFunction;
  const void* start = nullptr;
  size_t size = 0;  // 1 byte to 256 MiB.
  std::string name;
  std::string file;
  std::vector<SourcePosition> positions;
  std::vector<InlinedFunction> inlined;
  // .eh_frame records, from EhFrameBuilder or a compiler. The lowest address in
  // them is taken to be `start`. Code without them needs a frame pointer.
  std::vector<uint8_t> eh_frame;
};

// Call the first two once the code is in place and before it runs there, and
// the last before its memory is freed. After kInvalidArgument nothing has
// changed. After kIoError the event has counted, and the file that failed is
// closed.
TICKWALK_API Status CodeCreated(CodeDescription code) noexcept;
TICKWALK_API Status CodeMoved(const void* old_start,
                              const void* new_start) noexcept;
TICKWALK_API Status CodeDeleted(const void* start) noexcept;

// Files for Linux perf, with the code that is live now and all that follows.
// Each is one for the process, and a forked child starts without it.
TICKWALK_API Status StartPerfMap() noexcept;  // /tmp/perf-PID.map
TICKWALK_API Status
StartJitDump(const std::string& folder) noexcept;  // FOLDER/jit-PID.dump
TICKWALK_API Status StopPerfFiles() noexcept;

}  // namespace tickwalk

#endif  // TICKWALK_CODE_EVENTS_H_
