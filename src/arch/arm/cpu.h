// 32-bit ARM, in both instruction sets. Bit 0 of a code address means Thumb.
#ifndef TICKWALK_ARCH_ARM_CPU_H_
#define TICKWALK_ARCH_ARM_CPU_H_

#include "arch/arm/exidx.h"
#include "arch/arm/instructions.h"
#include "arch/cpu_defaults.h"

namespace tickwalk::internal::arm {

struct Cpu : CpuDefaults {
  static constexpr unsigned kRegisterCount = 16;
  static constexpr unsigned kAltFp = 7;  // Thumb's.
  static constexpr unsigned kFp = 11;
  static constexpr unsigned kSp = 13;
  static constexpr unsigned kLink = 14;
  static constexpr uintptr_t kModeBits = 1;
  static constexpr uint32_t kOwnTableSegment = 0x70000001;  // PT_ARM_EXIDX
  static constexpr uintptr_t kCallAlignment = 8;

  // Clang's record.
  static constexpr UnwindRule FrameRecordRule(uintptr_t pc) {
    if (!IsThumb(pc)) return LinkedFrameRule(4);
    return {
        UnwindRule::Kind::kFromAltFp, UnwindRule::Trust::kGuessed, 8, 4, 0, 8};
  }
  // GCC's, in which fp points at the return address. In Thumb code it has none.
  static constexpr UnwindRule OtherFrameRecordRule(uintptr_t pc) {
    return IsThumb(pc) ? UnwindRule() : UnwindRule{UnwindRule::Kind::kFromFp,
                                                   UnwindRule::Trust::kGuessed,
                                                   4,
                                                   4,
                                                   8,
                                                   0};
  }

  static Flow Step(MemoryView& code, uintptr_t pc, FrameTracker& frame) {
    return IsThumb(pc) ? StepThumb(code, pc, frame) : StepA32(code, pc, frame);
  }
  static bool FollowsCall(MemoryView& code, uintptr_t address) {
    return IsThumb(address) ? FollowsThumbCall(code, address)
                            : FollowsA32Call(code, address);
  }
  static uintptr_t FindPrologue(MemoryView& code, uintptr_t pc) {
    for (uintptr_t distance = 0;
         (distance += IsThumb(pc) ? 2 : 4) <= kMaxPrologueDistance;) {
      if (IsThumb(pc) ? ThumbPushesLink(code, pc - distance)
                      : A32PushesLink(code, pc - distance)) {
        return pc - distance;
      }
    }
    return 0;
  }

  // The table is exact only at calls.
  static std::optional<UnwindRule> ReadOwnTable(const OwnTable& table,
                                                uintptr_t pc,
                                                bool interrupted) {
    if (!interrupted) return ReadExidx(table, (pc & ~kModeBits) - 1);
    std::optional<UnwindRule> rule = ScanToReturn(Step, table.code, pc, false);
    if (rule && rule->trust != UnwindRule::Trust::kDoubtful) return rule;
    if (const std::optional<UnwindRule> in_body =
            ReadExidx(table, pc & ~kModeBits))
      rule = in_body;
    if (rule && rule->trust == UnwindRule::Trust::kExact)
      rule->trust = UnwindRule::Trust::kGuessed;
    return rule;
  }
};

}  // namespace tickwalk::internal::arm

#endif  // TICKWALK_ARCH_ARM_CPU_H_
