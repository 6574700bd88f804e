#include "formats/input_limits.h"

#include <fmt/format.h>

#include <stdexcept>

namespace tickwalk::internal {

void CheckLimit(uint64_t amount, uint64_t limit, const char* what,
                const char* unit) {
  if (amount > limit)
    throw std::runtime_error(
        fmt::format("{} than the limit of {}{}", what, limit, unit));
}

void CheckStackDepth(size_t depth) {
  CheckLimit(depth, kMaxStackDepth, "a stack is deeper", " frames");
}

void LimitedEditor::Charge(size_t bytes) {
  CheckLimit((charged_ += bytes) >> 20, 256, "its names and labels take more",
             " MiB");
}

void LimitedEditor::MeasureNewLocations() {
  while (location_sizes_.size() < data().locations.size()) {
    const auto& lines = data().locations[location_sizes_.size()].lines;
    Size& size =
        location_sizes_.emplace_back(Size{std::max<size_t>(lines.size(), 1)});
    for (const ProfileData::Line& line : lines) {
      const ProfileData::Function& function = data().functions[line.function];
      size.name_bytes += function.name.size() + function.file.size();
    }
  }
}

uint32_t LimitedEditor::LocationCharged(std::string_view name) {
  const size_t known = data().locations.size();
  const uint32_t location = LocationNamed(name);
  if (location == known) Charge(name.size() + sizeof(ProfileData::Location));
  return location;
}

uint32_t LimitedEditor::AddChecked(std::vector<uint32_t>& stack,
                                   const ProfileData::Context& context,
                                   uint64_t ticks, Weight weight,
                                   std::optional<Nanos> time) {
  if (stack.empty()) stack.push_back(LocationNamed(ProfileData::kEmptyName));
  MeasureNewLocations();
  Size sum;
  for (const uint32_t location : stack) {
    sum.frames += location_sizes_[location].frames;
    sum.name_bytes += location_sizes_[location].name_bytes;
  }
  CheckStackDepth(sum.frames);
  CheckLimit(sum.name_bytes >> 20, 32, "the names in one stack take more",
             " MiB");
  if (weight > kMaxTotalWeight - data().total_weight)
    throw std::runtime_error("the total is too large");
  const size_t contexts = data().contexts.size();
  const size_t samples = data().samples.size();
  const uint32_t index = AddSample(stack, context, ticks, weight,
                                   ticks <= UINT32_MAX ? time : std::nullopt);
  if (index == samples) total_frames_ += sum.frames;
  CheckLimit(total_frames_, 1 << 28, "its stacks hold more", " frames");
  if (data().contexts.size() == contexts) return index;
  Charge(sizeof context + context.thread_name.size() + context.command.size());
  for (const auto& label : context.labels)
    Charge(sizeof label + label.first.size() + label.second.size());
  return index;
}

}  // namespace tickwalk::internal
