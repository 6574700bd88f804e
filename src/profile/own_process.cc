#include "profile/own_process.h"

#include "platform/thread_list.h"
#include "profile/guest_names.h"
#include "runtime/code_events.h"

namespace tickwalk::internal {

void OwnProcess::UpdateModules() {
  if (!ListModuleFiles(&version_, &loaded_)) return;
  layout_ = {};
  for (const ModuleFile& file : loaded_) {
    layout_.Add(file);
    catalog_.Add(file);
  }
}

void OwnProcess::AddModule(ModuleFile file) {
  if (ResolvePath(".", &file)) catalog_.Add(file);
}

Subject::SourceFrames OwnProcess::DescribeCode(uint64_t /*process*/,
                                               uintptr_t address,
                                               TimePoint time) {
  const CodeSite site = FindCodeAt(address, time);
  return site.code ? DescribeGuestCode(site.code->description, site.offset)
                   : SourceFrames();
}

std::string OwnProcess::NameOfThread(const SampleView& sample) {
  return ThreadName(sample.thread);
}

}  // namespace tickwalk::internal
