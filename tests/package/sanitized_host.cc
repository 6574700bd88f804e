// A host with a sanitizer, which must report nothing: it walks over red zones
// and memory that was never written, and then reads all that it was given.
#include <tickwalk/tickwalk.h>
#include <ucontext.h>

#include <csignal>
#include <cstdio>
#include <vector>

namespace {

size_t complete_walks = 0;
size_t checksum = 0;

void Examine(const tickwalk::RegisterState& registers) {
  void* frames[64];
  tickwalk::FrameKind kinds[64];
  tickwalk::SampleInfo info;
  tickwalk::WalkOptions options;
  options.frame_kinds = kinds;
  if (!tickwalk::GetStackSample(registers, frames, 64, &info, options)) return;
  for (size_t i = 0; i < info.frames_count; ++i) {
    if (frames[i] != nullptr && kinds[i] == tickwalk::FrameKind::kNative)
      ++checksum;
  }
  tickwalk::TickSample tick;
  tick.Init(registers);
  if (tick.tos != nullptr && tick.frames[0] == registers.pc) ++checksum;
  if (info.end == tickwalk::WalkEnd::kComplete) ++complete_walks;
}

void OnSignal(int /*signal*/, siginfo_t* /*info*/, void* context) {
  tickwalk::RegisterState registers =
      tickwalk::RegisterStateFromContext(context);
  Examine(registers);
  for (int i = 0; i < 200; ++i) {
    registers.fp = registers.sp = static_cast<void**>(registers.sp) + 1;
    Examine(registers);
  }
}

[[gnu::noinline]] void Descend(int depth, const tickwalk::Sampler& sampler) {
  char never_written[100];
  asm volatile("" ::"r"(never_written) : "memory");
  if (depth > 0) Descend(depth - 1, sampler);
  if (depth == 0 && !sampler.IsActive()) raise(SIGUSR1);
  while (sampler.IsActive() && sampler.samples_taken() < 50) {
  }
}

}  // namespace

int main() {
  // The linker may give the library this instrumented copy of a template.
  std::vector<size_t> shared_instance;
  shared_instance.push_back(checksum);

  struct sigaction action = {};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGUSR1, &action, nullptr);
  tickwalk::Sampler sampler(Examine);
  Descend(10, sampler);
  if (!sampler.Start().ok()) return 1;
  Descend(10, sampler);
  sampler.Stop();
  std::printf("%zu complete walks, checksum %zu\n", complete_walks, checksum);
  return complete_walks >= 50 ? 0 : 1;
}
