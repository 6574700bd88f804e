#ifndef TICKWALK_TESTS_ARCH_RULE_TEXT_H_
#define TICKWALK_TESTS_ARCH_RULE_TEXT_H_

#include <optional>
#include <string>

#include "base/unwind_rule.h"

namespace tickwalk::internal {

// As "sp+16 ra-8 fp-16", with "?" after a doubtful one.
inline std::string Text(const std::optional<UnwindRule>& rule) {
  if (!rule || !rule->has_base()) return "none";
  const auto slot = [](const char* name, uint32_t offset) {
    return offset != 0 ? name + std::to_string(offset) : "";
  };
  const char* const bases[] = {"sp+", "fp+", "alt+"};
  return bases[static_cast<int>(rule->kind)] +
         std::to_string(rule->cfa_offset) + slot(" ra-", rule->return_slot) +
         (rule->fp_is_above ? " fp+" + std::to_string(rule->fp_slot - 8)
                            : slot(" fp-", rule->fp_slot)) +
         slot(" alt-", rule->alt_fp_slot) +
         (rule->trust == UnwindRule::Trust::kDoubtful ? "?" : "");
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_TESTS_ARCH_RULE_TEXT_H_
