#include "arch/frame_tracker.h"

namespace tickwalk::internal {

namespace {

UnwindRule::Kind KindFrom(Reg base) {
  using Kind = UnwindRule::Kind;
  return base == Reg::kSp   ? Kind::kFromSp
         : base == Reg::kFp ? Kind::kFromFp
                            : Kind::kFromAltFp;
}

}  // namespace

FrameTracker::Value FrameTracker::Plus(Reg base, int64_t offset) const {
  const Value value = Get(base);
  if (offset == 0) return value;
  const int64_t sum = value.offset() + offset;
  if (!value.is_address() || sum <= -Value::kOffsetLimit ||
      sum >= Value::kOffsetLimit)
    return Value();
  return Value(value.origin(), static_cast<int32_t>(sum));
}

FrameTracker::Value FrameTracker::ContentAt(Reg base, int64_t offset) const {
  const Value slot = Plus(base, offset);
  return slot.is_address() ? Value(slot.origin(), slot.offset(), true)
                           : Value();
}

void FrameTracker::Add(Reg target, Reg source, int64_t offset) {
  if (target != Reg::kOther) values_[Index(target)] = Plus(source, offset);
}

void FrameTracker::Load(Reg target, Reg base, int64_t offset) {
  LoadAsIn(*this, target, base, offset);
}

void FrameTracker::LoadAsIn(const FrameTracker& earlier, Reg target, Reg base,
                            int64_t offset) {
  if (target == Reg::kOther) return;
  const Value content = earlier.ContentAt(base, offset);
  Value result = content;
  for (const Spill& spill : spills_) {
    if (content.loaded() && spill.slot == content) result = spill.value;
  }
  values_[Index(target)] = result;
}

void FrameTracker::Store(Reg source, Reg base, int64_t offset) {
  if (source == Reg::kOther || source == Reg::kSp) return;
  // Only the first store saves the caller's value. Later ones are scratch.
  Spill& spill = spills_[Index(source) - 1];
  if (!spill.slot.loaded()) spill = {ContentAt(base, offset), Get(source)};
}

void FrameTracker::NoteCall() {
  Clobber(Reg::kLink);
  top_at_call_ = ContentAt(Reg::kSp, 0);
  has_called_ = true;
}

std::optional<UnwindRule> FrameTracker::RuleAtReturn(
    bool allows_argument_space) const {
  const Value cfa = Get(Reg::kSp);
  if (!cfa.is_address() || cfa.origin() == Reg::kLink || cfa.offset() < 0)
    return std::nullopt;

  // Zero for a register that is unchanged.
  const auto slot_of = [&](Reg reg) -> std::optional<uint32_t> {
    const Value value = Get(reg);
    if (value == Value{reg}) return 0;
    if (!value.loaded() || value.origin() != cfa.origin() ||
        value.offset() >= cfa.offset())
      return std::nullopt;
    return static_cast<uint32_t>(int64_t{cfa.offset()} - value.offset());
  };
  const std::optional<uint32_t> return_slot = slot_of(Reg::kLink);
  constexpr int64_t kArgumentSpace = 32;
  const Value fp = Get(Reg::kFp);
  const int64_t fp_height = int64_t{fp.offset()} - cfa.offset();
  const bool fp_is_above = fp.loaded() && fp.origin() == cfa.origin() &&
                           fp_height >= 0 && fp_height < kArgumentSpace &&
                           allows_argument_space;
  const std::optional<uint32_t> fp_slot =
      fp_is_above ? static_cast<uint32_t>(fp_height + 8) : slot_of(Reg::kFp);
  const std::optional<uint32_t> alt_fp_slot = slot_of(Reg::kAltFp);
  if (!return_slot || !fp_slot || !alt_fp_slot) return std::nullopt;

  return UnwindRule{.kind = KindFrom(cfa.origin()),
                    .trust = UnwindRule::Trust::kGuessed,
                    .cfa_offset = static_cast<uint32_t>(cfa.offset()),
                    .return_slot = *return_slot,
                    .fp_slot = *fp_slot,
                    .alt_fp_slot = *alt_fp_slot,
                    .fp_is_above = fp_is_above};
}

std::optional<int32_t> FrameTracker::FrameHeight() const {
  const Value sp = Get(Reg::kSp);
  const Value fp = Get(Reg::kFp);
  if (!sp.is_on_stack() || !fp.is_on_stack() || fp.offset() < sp.offset())
    return std::nullopt;
  return fp.offset() - sp.offset();
}

bool FrameTracker::HasVariableFrame() const {
  return Get(Reg::kFp).is_on_stack() && !Get(Reg::kSp).is_on_stack();
}

std::optional<UnwindRule> FrameTracker::RuleAfterPrologue() const {
  const auto is_in_frame = [this](Reg reg) {
    return Get(reg).is_on_stack() && Get(reg).offset() <= 0;
  };
  const auto slot_of = [this](Reg reg) {
    const Spill& spill = spills_[Index(reg) - 1];
    const bool is_saved = spill.slot.origin() == Reg::kSp &&
                          spill.slot.offset() < 0 && spill.value == Value{reg};
    return is_saved ? 0 - static_cast<uint32_t>(spill.slot.offset()) : 0;
  };
  // sp may move again, by alloca, and a frame pointer does not.
  const Reg base = is_in_frame(Reg::kFp)   ? Reg::kFp
                   : is_in_frame(Reg::kSp) ? Reg::kSp
                                           : Reg::kAltFp;
  if (!is_in_frame(base) || slot_of(Reg::kLink) == 0) return std::nullopt;
  return UnwindRule{KindFrom(base),
                    UnwindRule::Trust::kGuessed,
                    0 - static_cast<uint32_t>(Get(base).offset()),
                    slot_of(Reg::kLink),
                    slot_of(Reg::kFp),
                    slot_of(Reg::kAltFp)};
}

}  // namespace tickwalk::internal
