#ifndef TICKWALK_GUESTS_GO_TABLE_H_
#define TICKWALK_GUESTS_GO_TABLE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "guests/guest_table.h"

namespace tickwalk::internal {

// Whether Go's linker has left its note or its build information in the file.
bool IsGoProgram(const GuestFile& file);

// The table that Go's runtime keeps for its own stack traces, which stripping
// leaves in place. It reads the formats of Go 1.18 and of 1.20 on. Addresses
// are the file's own. Any bytes are safe input.
class GoTable final : public GuestTable {
 public:
  struct Function {
    uint64_t entry = 0;
    std::string_view name;
    bool is_outermost = false;
    // It sets sp to a new value, so its frame's size cannot lead to its caller.
    bool switches_stack = false;
    std::string_view record;
  };

  // Null if the file has no table in a known format. The file must outlive it.
  static std::unique_ptr<GuestTable> Read(const GuestFile& file);

  bool Covers(uint64_t address) const override {
    return address - text_ < text_size_;
  }
  std::optional<Function> Find(uint64_t address) const;
  // How far the function has moved sp by then.
  std::optional<uint32_t> FrameSize(const Function& function,
                                    uint64_t address) const;
  std::vector<SourceFrame> Describe(uint64_t address) const override;
  bool has_misread() const override { return has_misread_; }
  std::optional<WalkEnd> Step(TableWalk& walk) const override;

 private:
  class Stepper;
  bool ReadHeader(const GuestFile& file, uint64_t address, uint64_t end);
  int32_t ValueAt(uint32_t table, const Function& function,
                  uint64_t address) const;
  std::string_view InlinedCalls(const Function& function) const;
  size_t record_size() const { return has_start_lines_ ? 44 : 40; }

  // The Go callers that a C function was last seen to have, by that function
  // and the frame pointer on the goroutine's stack.
  mutable std::map<std::pair<void*, uintptr_t>, std::vector<uintptr_t>>
      cgo_callers_;
  mutable bool has_misread_ = false;
  bool has_start_lines_ = false;  // From Go 1.20.
  uint8_t instruction_size_ = 1;
  uint64_t function_count_ = 0;
  uint64_t text_ = 0;
  uint64_t text_size_ = 0;
  std::string_view names_;
  std::string_view files_of_units_;
  std::string_view files_;
  std::string_view values_;
  std::string_view functions_;
  std::string_view function_data_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_GO_TABLE_H_
