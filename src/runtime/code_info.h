#ifndef TICKWALK_RUNTIME_CODE_INFO_H_
#define TICKWALK_RUNTIME_CODE_INFO_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "dwarf/eh_frame.h"
#include "dwarf/unwind_row.h"
#include "tickwalk/code_events.h"

namespace tickwalk::internal {

// A piece of generated code or bytecode, wherever it lies. Immutable.
struct CodeInfo {
  // Checks everything that the host said about it.
  static Status Create(CodeDescription description,
                       std::shared_ptr<const CodeInfo>* info);

  // Signal-safe.
  bool FindRow(uintptr_t offset, UnwindRow* row) const noexcept;

  CodeDescription description;
  // Sorted. Their code ranges are offsets; they point into the description.
  std::vector<Fde> functions;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RUNTIME_CODE_INFO_H_
