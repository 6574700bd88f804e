#include "unwind/rule_finder.h"

#include "arch/code_scan.h"
#include "base/hash.h"
#include "dwarf/plain_record.h"
#include "platform/context.h"
#include "platform/memory.h"

namespace tickwalk::internal {
namespace {

using Kind = UnwindRule::Kind;
using Trust = UnwindRule::Trust;

TICKWALK_NOINLINE std::optional<UnwindRule> ScanCode(
    const AddressSpace& space, const IndexedModule* module, const Frame& frame,
    ReturnLies where = ReturnLies::kLater) {
  MemoryView code = space.CodeView(module, frame.lookup_address());
  return ScanToReturn(Cpu::Step, code, frame.pc, !frame.interrupted, where);
}

TICKWALK_NOINLINE std::optional<UnwindRule> ReadPrologue(
    const IndexedModule& module, const Frame& frame) {
  MemoryView code = module.CodeView(frame.lookup_address());
  const uintptr_t start = Cpu::FindPrologue(code, frame.pc);
  return start != 0 ? internal::ScanPrologue(Cpu::Step, code, start, frame.pc)
                    : std::nullopt;
}

// What the bytes at the pc say before any table is read.
struct Site {
  bool is_plausible = false;  // Readable, and after a call unless interrupted.
  std::optional<UnwindRule> rule;
};

TICKWALK_NOINLINE Site InspectSite(const AddressSpace& space,
                                   const IndexedModule* module,
                                   const Frame& frame) {
  MemoryView code = space.CodeView(module, frame.lookup_address());
  if (!frame.interrupted &&
      frame.pc == space.permanent_modules.fiber_return_address) {
    return {true, UnwindRule{.kind = Kind::kFiberStart}};
  }
  // Code that can be run but not read has to be taken on trust.
  const bool is_execute_only = module != nullptr && code.range().empty();
  if (is_execute_only ||
      (!frame.interrupted && Cpu::FollowsCall(code, frame.pc)))
    return {true, std::nullopt};
  if (!frame.interrupted && Cpu::IsFiberExit(code, frame.pc))
    return {true, UnwindRule{.kind = Kind::kFiberStart}};
  if (const std::optional<SignalFrameLayout> layout =
          MatchSignalTrampoline(code, frame.pc)) {
    return {true, UnwindRule{.kind = Kind::kSignalFrame,
                             .cfa_offset = layout->context_offset}};
  }
  return {frame.interrupted &&
              (module != nullptr || code.Fetch(frame.address(), 1) != nullptr),
          std::nullopt};
}

// Padding between two functions can be executed. No table covers it, but it
// changes no register, so the next function's rule holds.
TICKWALK_NOINLINE uintptr_t AddressAfterPadding(const IndexedModule& module,
                                                const Frame& frame) {
  MemoryView code = module.CodeView(frame.address());
  return SkipPadding(Cpu::Step, code, frame.pc) & ~Cpu::kModeBits;
}

bool FindFrameRow(const IndexedModule& module, const Frame& frame,
                  UnwindRow* row) {
  if (module.FindRow(frame.lookup_address(), row)) return true;
  if (!frame.interrupted) return false;
  const uintptr_t next = AddressAfterPadding(module, frame);
  return next != frame.address() && module.FindRow(next, row);
}

// No short rule can start from any register, so this makes a whole row. With a
// null `row` it only says whether there is one.
TICKWALK_NOINLINE bool FindSavedSpRow(const IndexedModule& module,
                                      const Frame& frame, UnwindRow* row) {
  MemoryView code = module.CodeView(frame.lookup_address());
  const std::optional<SavedSpRule> rule = Cpu::FindSavedSp(code, frame.pc);
  if (!rule || row == nullptr) return rule.has_value();
  const auto saved_at = [](uint32_t slot) {
    return UnwindRow::Recipe{UnwindRow::Recipe::Kind::kAtOffset,
                             -static_cast<int32_t>(slot)};
  };
  row->cfa_register = rule->keeper;
  row->cfa_offset = static_cast<int32_t>(rule->cfa_offset);
  row->return_register = Cpu::kRegisterCount - 1;
  row->is_signal_frame = false;
  std::ranges::fill(row->registers,
                    UnwindRow::Recipe{UnwindRow::Recipe::Kind::kUndefined});
  row->registers[Cpu::kSp] = {};
  row->registers[Cpu::kFp] =
      rule->fp_slot != 0 ? saved_at(rule->fp_slot) : UnwindRow::Recipe();
  row->registers[row->return_register] = saved_at(kWordSize);
  return true;
}

// A routine that raises an exception ends by overwriting its saved registers
// with the catching frame's, while its table stays as it was.
TICKWALK_NOINLINE bool IsInstallingHandler(const IndexedModule& module,
                                           const Frame& frame) {
  MemoryView code = module.CodeView(frame.lookup_address());
  return SoonLeavesElsewhere(Cpu::Step, code, frame.pc);
}

TICKWALK_NOINLINE std::optional<UnwindRule> TableRule(
    const IndexedModule& module, const Frame& frame, bool must_be_signal_frame,
    AddressRange* holds_for) {
  UnwindRow row;
  if (!FindFrameRow(module, frame, &row) ||
      (must_be_signal_frame && !row.is_signal_frame))
    return std::nullopt;
  UnwindRule rule = ToRule(row);
  if (row.registers[Cpu::kExceptionRegister].kind !=
      UnwindRow::Recipe::Kind::kAtOffset) {
    *holds_for = row.code;
  } else if (IsInstallingHandler(module, frame)) {
    rule.trust = Trust::kGuessed;
  }
  return rule;
}

TICKWALK_NOINLINE std::optional<UnwindRule> OwnTableRule(
    const IndexedModule& module, const Frame& frame) {
  if (module.own_table.empty()) return std::nullopt;
  MemoryView data = module.View(module.own_table.begin);
  MemoryView code = module.CodeView(frame.lookup_address());
  return Cpu::ReadOwnTable({data, code, module.own_table, module.base},
                           frame.pc, frame.interrupted);
}

// The C library's routine that starts a thread never returns, so no scan finds
// its frame. It calls the thread's function within its first bytes.
bool MayBeInThreadRoutine(const IndexedModule& module, const Frame& frame) {
  constexpr uintptr_t kMaxLength = 256;
  return module.thread_routine != 0 &&
         frame.pc - module.thread_routine < kMaxLength;
}

TICKWALK_NOINLINE bool IsInEntryRoutine(const IndexedModule& module,
                                        const Frame& frame) {
  MemoryView code = module.CodeView(frame.lookup_address());
  return module.entry_point != 0 &&
         RunsStraightTo(Cpu::Step, code, module.entry_point, frame.pc);
}

// musl calls `exit(main(...))` from a routine with no table, which never
// returns. So one instruction lies between an indirect call and a direct one.
TICKWALK_NOINLINE bool MayBeInMainsCaller(const IndexedModule& module,
                                          const Frame& frame) {
  if (module.entry_point == 0 || frame.interrupted) return false;
  MemoryView code = module.CodeView(frame.lookup_address());
  FrameTracker unused;
  const Flow call = Cpu::Step(code, frame.pc - 2, unused);
  const Flow move = Cpu::Step(code, frame.pc, unused);
  return call.kind == Flow::Kind::kCall && call.next == frame.pc &&
         move.kind == Flow::Kind::kNext &&
         Cpu::Step(code, move.next, unused).kind == Flow::Kind::kCall;
}

// Generated code may change at any time, so its rules are not cached. Scanning
// every caller would then cost too much.
TICKWALK_ALWAYS_INLINE UnwindRule GuessUncached(const AddressSpace& space,
                                                const Frame& frame) {
  const UnwindRule frame_record = Cpu::FrameRecordRule(frame.pc);
  if (!frame.interrupted && frame_record.has_base()) return frame_record;
  std::optional<UnwindRule> rule = ScanCode(space, nullptr, frame);
  if (!rule) rule = ScanCode(space, nullptr, frame, ReturnLies::kEarlier);
  return rule.value_or(frame_record);
}

std::optional<UnwindRule> PostedRule(const AddressSpace& space,
                                     const Frame& frame) {
  const PostedRules* posted = space.posted_rules;
  return posted != nullptr
             ? posted->board->Find(posted->process, frame.lookup_address())
             : std::nullopt;
}

TICKWALK_NOINLINE std::optional<UnwindRule> DeriveOutsideModules(
    const AddressSpace& space, const Frame& frame) {
  if (frame.address() < kMinPageSize) return std::nullopt;
  const Site site = InspectSite(space, nullptr, frame);
  if (!site.is_plausible || site.rule) return site.rule;
  if (const std::optional<UnwindRule> rule = PostedRule(space, frame))
    return rule;
  return GuessUncached(space, frame);
}

TICKWALK_NOINLINE std::optional<UnwindRule> RegisteredRule(
    const PlacedCode& code, const Frame& frame) {
  UnwindRow row;
  return code.info->FindRow(frame.lookup_address() - code.range.begin, &row)
             ? std::optional(ToRule(row))
             : std::nullopt;
}

// The host has reported this as code, so the pc needs no check.
TICKWALK_NOINLINE UnwindRule DeriveInGeneratedCode(const AddressSpace& space,
                                                   const PlacedCode& code,
                                                   const Frame& frame) {
  if (const std::optional<UnwindRule> rule = RegisteredRule(code, frame))
    return *rule;
  return GuessUncached(space, frame);
}

constinit std::atomic<uint16_t> index_hints[8192] = {};

constexpr UnwindRule kByRuntime = {.kind = Kind::kByRuntime};

TICKWALK_NOINLINE bool IsRuntimes(const AddressSpace& space,
                                  const IndexedModule* module,
                                  uintptr_t address) {
  const bool is_in_file = module != nullptr && module->has_file();
  return space.runtime_code != nullptr &&
         (!is_in_file || module->FindFunction(address).empty()) &&
         space.runtime_code->Holds(address, is_in_file);
}

// Generated code's unwind data is on the heap, where the walk's
// CodeIndex::Reader keeps it alive. This stand-in module lets a row's
// expressions be read there.
constexpr IndexedModule kOwnMemory = [] {
  IndexedModule module;
  module.readable[0] = {kMinPageSize, UINTPTR_MAX};
  module.permanent = true;
  return module;
}();

}  // namespace

TICKWALK_HOT TICKWALK_NOINLINE PackedRule
LearnPlainRule(const AddressSpace& space, const IndexedModule& module,
               const Frame& frame) noexcept {
  const uintptr_t address = frame.lookup_address();
  // The bytes before a return address are checked too. Start loading them now.
  if (!frame.interrupted) TICKWALK_PREFETCH(ToPointer(address));
  const uintptr_t record = SearchFdeIndex(
      module.fde_index, address,
      index_hints[address / kMinPageSize % std::size(index_hints)]);
  UnwindRule rule;
  AddressRange holds_for;
  if (!ReadPlainRule(module.ReadableAround(record), record, address, &rule,
                     &holds_for))
    return PackedRule();
  const PackedRule packed = PackedRule::Pack(rule);
  if (!packed) return packed;
  if (frame.interrupted) {
    space.rules.InsertBlock(frame.pc, holds_for, 0, packed);
    return packed;
  }
  MemoryView code = module.CodeView(address);
  if (frame.pc == space.permanent_modules.fiber_return_address ||
      !Cpu::FollowsCall(code, frame.pc))
    return PackedRule();
  space.rules.Insert(frame.pc, 0, packed);
  return packed;
}

TICKWALK_NOINLINE std::optional<UnwindRule> RuleFinder::FindUncached(
    const Frame& frame) {
  last_code_kind_ = FrameKind::kNative;
  const uintptr_t address = frame.lookup_address();
  const IndexedModule* module = space_.permanent_modules.Find(address);
  if (module != nullptr && space_.is_live && base_salt_ == 0 && !kHasAltFp) {
    last_cached_ = LearnPlainRule(space_, *module, frame);
    if (last_cached_) return last_cached_.Unpack();
  }
  bool is_cacheable = true;
  if (module == nullptr) {
    if (const PlacedCode* code = GeneratedCodeAt(address)) {
      const CodeKind kind = code->info->description.kind;
      last_code_kind_ =
          kind == CodeKind::kStub ? FrameKind::kStub : FrameKind::kGenerated;
      return kind != CodeKind::kBytecode
                 ? std::optional(DeriveInGeneratedCode(space_, *code, frame))
                 : std::nullopt;
    }
    const std::optional<LibraryMarks::Mark> mark = MarkLibraryAt(address);
    if (!mark) {
      return IsRuntimes(space_, nullptr, address)
                 ? kByRuntime
                 : DeriveOutsideModules(space_, frame);
    }
    is_cacheable = (mark->identity & Module::kHasBuildId) != 0;
    module_salt_ =
        static_cast<uintptr_t>(MixHash(MixHash(0, mark->identity), mark->base));
    if (FindCached(frame)) return last_cached_.Unpack();
    module = ModuleAt(address);
    if (module == nullptr || module->identity != mark->identity)
      return std::nullopt;
  }

  if (module->permanent && IsRuntimes(space_, module, address))
    return kByRuntime;
  if (!module->has_file()) {
    if (const std::optional<UnwindRule> rule = PostedRule(space_, frame))
      return rule;
    is_cacheable = false;  // Its rule may yet be posted.
  }
  AddressRange holds_for;
  const std::optional<UnwindRule> rule = Derive(frame, *module, &holds_for);
  if (!rule) return rule;
  if (!module->permanent) {
    // If it was replaced meanwhile, the rule may stem from either library.
    const uintptr_t identity = module->identity;
    last_library_.reset();
    module = ModuleAt(address);
    if (module == nullptr || module->identity != identity) return std::nullopt;
  }
  if (const PackedRule packed = PackedRule::Pack(*rule);
      packed && is_cacheable) {
    last_cached_ = packed;
    frame.interrupted
        ? space_.rules.InsertBlock(frame.pc, holds_for, salt(), packed)
        : space_.rules.Insert(frame.pc, salt(), packed);
  }
  return rule;
}

std::optional<UnwindRule> RuleFinder::Derive(const Frame& frame,
                                             const IndexedModule& module,
                                             AddressRange* holds_for) const {
  const bool use_tables = base_salt_ == 0;
  // Most cache misses are for the interrupted pc, and its table alone answers.
  std::optional<UnwindRule> from_table;
  if (use_tables && frame.interrupted) {
    from_table = TableRule(module, frame, false, holds_for);
    if (from_table && from_table->has_base()) return from_table;
  }
  const Site site = InspectSite(space_, &module, frame);
  if (site.rule) {
    *holds_for = {};
    return site.rule;
  }
  if (use_tables && !frame.interrupted)
    from_table = TableRule(module, frame, !site.is_plausible, holds_for);
  if (from_table || !site.is_plausible) return from_table;
  constexpr UnwindRule kOutermost = {.kind = Kind::kOutermost,
                                     .trust = Trust::kGuessed};
  if (IsInEntryRoutine(module, frame)) return kOutermost;
  if (const std::optional<UnwindRule> rule =
          use_tables ? OwnTableRule(module, frame) : std::nullopt)
    return rule;
  const UnwindRule frame_record = Cpu::FrameRecordRule(frame.pc);
  if (!use_tables && !frame.interrupted && frame_record.has_base())
    return frame_record;
  if (FindSavedSpRow(module, frame, nullptr))
    return UnwindRule{.kind = Kind::kNeedsRow, .trust = Trust::kGuessed};
  const std::optional<UnwindRule> scanned = ScanCode(space_, &module, frame);
  if (scanned && scanned->trust != Trust::kDoubtful) return scanned;
  if (!frame.interrupted && MayBeInThreadRoutine(module, frame))
    return kOutermost;
  // An interrupted function may be a leaf, whose nearest prologue is another's.
  const std::optional<UnwindRule> prologue =
      scanned && frame.interrupted ? std::nullopt : ReadPrologue(module, frame);
  if (!prologue && MayBeInMainsCaller(module, frame)) return kOutermost;
  return prologue.value_or(scanned.value_or(frame_record));
}

std::optional<UnwindRule> RuleFinder::Scan(const Frame& frame) noexcept {
  if (base_salt_ != 0 && !frame.interrupted) return std::nullopt;
  return ScanCode(space_, ModuleAt(frame.lookup_address()), frame);
}

std::optional<UnwindRule> RuleFinder::ScanPrologue(
    const Frame& frame) noexcept {
  const IndexedModule* module = ModuleAt(frame.lookup_address());
  return module != nullptr ? ReadPrologue(*module, frame) : std::nullopt;
}

const IndexedModule* RuleFinder::FindRow(const Frame& frame,
                                         UnwindRow* row) noexcept {
  if (const PlacedCode* code = GeneratedCodeAt(frame.lookup_address())) {
    return code->info->FindRow(frame.lookup_address() - code->range.begin, row)
               ? &kOwnMemory
               : nullptr;
  }
  const IndexedModule* module = ModuleAt(frame.lookup_address());
  return module != nullptr && (FindFrameRow(*module, frame, row) ||
                               FindSavedSpRow(*module, frame, row))
             ? module
             : nullptr;
}

const IndexedModule* RuleFinder::ModuleAt(uintptr_t address) {
  if (!last_library_) last_library_.emplace();
  return last_library_->code.Contains(address)
             ? &*last_library_
             : space_.FindModule(address, &*last_library_);
}

std::optional<LibraryMarks::Mark> RuleFinder::MarkLibraryAt(uintptr_t address) {
  for (size_t i = 0; i < libraries_.count; ++i) {
    const LibraryMarks::Mark& mark = libraries_.room[i];
    if (address >= mark.begin && address < mark.end) return mark;
  }
  const IndexedModule* module = ModuleAt(address);
  if (module == nullptr) return std::nullopt;
  const LibraryMarks::Mark mark = {module->code.begin, module->code.end,
                                   module->base, module->identity};
  if (libraries_.count < libraries_.room.size())
    libraries_.room[libraries_.count++] = mark;
  return mark;
}

}  // namespace tickwalk::internal
