#include "guests/go/table.h"

namespace tickwalk::internal {

// One step of a walk. Each method that gives a WalkEnd gives none if the walk
// goes on.
class GoTable::Stepper {
 public:
  Stepper(const GoTable& table, TableWalk& walk) : table_(table), walk_(walk) {}

  std::optional<WalkEnd> Step() {
    const uint64_t address = frame_.pc - walk_.TableAt(frame_.pc).bias;
    const std::optional<GoTable::Function> function = table_.Find(address);
    if (!function) return WalkEnd::kBadAddress;
    // The runtime makes up return addresses, some at a function's first byte.
    if (!walk_.Add(frame_.pc +
                   (!frame_.interrupted && address == function->entry ? 1 : 0)))
      return WalkEnd::kFrameLimit;
    if (EndsStack(*function)) return WalkEnd::kComplete;
    const std::optional<uint32_t> size = table_.FrameSize(*function, address);
    if (!size) return WalkEnd::kNoRule;
    // A callback from C has its frame on the goroutine's stack, as usual.
    if (function->switches_stack && function->name != "runtime.cgocallback") {
      walk_.has_guessed |=
          *size == 0;  // The frame pointer then skips its caller.
      return CrossToGoroutine(function->name == "runtime.asmcgocall");
    }

    const uintptr_t top = frame_.sp + *size;
    Frame caller = {frame_.lr, kHasLinkRegister ? top : top + kWordSize,
                    frame_.fp, Frame::kUnknown,
                    0,         false};
    const uintptr_t return_slot = kHasLinkRegister ? frame_.sp : top;
    if (!kHasLinkRegister || *size != 0) {
      const std::optional<uintptr_t> pc = ReadGoStack(return_slot);
      if (!pc) return WalkEnd::kBadStack;
      caller.pc = *pc;
    }
    if (*size != 0)
      caller.fp =
          ReadGoStack(return_slot - kWordSize).value_or(Frame::kUnknown);
    if (!frame_.MayHaveCallerAt(caller.sp)) return WalkEnd::kBadStack;
    frame_ = caller;
    return std::nullopt;
  }

 private:
  using Chain = std::vector<uintptr_t>;

  bool IsInGo(uintptr_t pc) const {
    return dynamic_cast<const GoTable*>(walk_.TableAt(pc).table) != nullptr;
  }
  std::optional<GoTable::Function> GoFunctionAt(uintptr_t pc) const {
    const TableWalk::PlacedTable placed = walk_.TableAt(pc);
    const auto* table = dynamic_cast<const GoTable*>(placed.table);
    return table != nullptr ? table->Find(pc - placed.bias) : std::nullopt;
  }

  // These leave the goroutine for good, so Go's own traces end with them too.
  static bool EndsStack(const GoTable::Function& function) {
    return function.is_outermost || function.name == "runtime.mcall" ||
           function.name == "runtime.morestack" || function.name == "gogo";
  }

  std::optional<uintptr_t> ReadGoStack(uintptr_t address) {
    if (!walk_.has_left_copy) return walk_.stack.Read(address);
    uintptr_t word = 0;
    return snapshot_.read_memory(address, &word, kWordSize) == kWordSize
               ? std::optional(word)
               : std::nullopt;
  }

  // The runtime has left the goroutine's stack for the thread's own, and only
  // that one was copied. The frame pointer still leads back.
  std::optional<WalkEnd> CrossToGoroutine(bool is_from_c) {
    std::optional<Chain> chain = ChainOfKernel();
    if (!chain) {
      chain = ChainInMemory();
      walk_.has_guessed |= !snapshot_.is_still;
    }
    if (is_from_c) chain = SettleCgoCallers(std::move(*chain));
    for (const uintptr_t pc : *chain) {
      const std::optional<GoTable::Function> function = GoFunctionAt(pc);
      if (!function) return WalkEnd::kBadAddress;
      if (function->name == "runtime.cgocallback" && MoveToCallback(pc))
        return std::nullopt;
      if (!walk_.Add(pc)) return WalkEnd::kFrameLimit;
      if (EndsStack(*function)) return WalkEnd::kComplete;
    }
    return WalkEnd::kBadStack;
  }

  // At a callback the frame pointers lead off into C, so the walk goes on by
  // frame sizes in the goroutine's stack. That needs a thread that stands
  // still.
  bool MoveToCallback(uintptr_t pc) {
    if (kHasLinkRegister || !snapshot_.is_still) return false;
    uintptr_t record[2] = {frame_.fp, 0};
    for (size_t depth = 0; depth < walk_.max_frames(); ++depth) {
      const uintptr_t address = record[0];
      if (snapshot_.read_memory(address, record, sizeof record) !=
          sizeof record)
        break;
      if (record[1] != pc) continue;
      frame_ = {pc,   address + sizeof record, record[0], Frame::kUnknown, 0,
                false};
      return walk_.has_left_copy = true;
    }
    return false;
  }

  // Unset if the kernel's chase did not pass through this frame's pointer.
  std::optional<Chain> ChainOfKernel() {
    std::optional<uintptr_t> fp = snapshot_.registers.Get(Cpu::kFp);
    for (auto rest = snapshot_.frame_chain; fp && !rest.empty();
         rest = rest.subspan(1)) {
      if (fp == frame_.fp) return Chain(rest.begin(), rest.end());
      fp = walk_.stack.Read(*fp);
    }
    return std::nullopt;
  }

  Chain ChainInMemory() const {
    Chain chain;
    // The next record, and the return address.
    uintptr_t record[2] = {frame_.fp, 0};
    constexpr size_t kSize = sizeof record;
    while (chain.size() < walk_.max_frames() && snapshot_.read_memory &&
           snapshot_.read_memory(record[0], record, kSize) == kSize &&
           IsInGo(record[1]))
      chain.push_back(record[1]);
    return chain;
  }

  // C code reuses the frame pointer's register, so the chain is often read only
  // after the call has ended and its frames have been overwritten.
  Chain SettleCgoCallers(Chain chain) {
    const auto is_stub = [&](uintptr_t pc) {
      const std::optional<GoTable::Function> function = GoFunctionAt(pc);
      return function &&
             (function->name.find("._Cfunc_") != std::string_view::npos ||
              function->name.find("._C2func_") != std::string_view::npos);
    };
    const bool is_intact =
        chain.size() > 2 && (is_stub(chain[0]) || is_stub(chain[1]));
    size_t callee = walk_.added().size() - 1;
    while (callee > 0 && IsInGo(ToAddress(walk_.added()[callee]))) --callee;
    const std::pair key(walk_.added()[callee], frame_.fp);
    auto& known = table_.cgo_callers_;
    constexpr size_t kMaxKnown = 4096;
    if (known.size() == kMaxKnown) known.clear();
    if (is_intact) return known[key] = std::move(chain);
    if (!walk_.has_guessed || snapshot_.is_still || frame_.interrupted)
      return chain;
    const auto earlier = known.find(key);
    return earlier != known.end() ? earlier->second : Chain();
  }

  const GoTable& table_;
  TableWalk& walk_;
  const Snapshot& snapshot_ = walk_.snapshot;
  Frame& frame_ = walk_.frame;
};

std::optional<WalkEnd> GoTable::Step(TableWalk& walk) const {
  return Stepper(*this, walk).Step();
}

}  // namespace tickwalk::internal
