#include <tickwalk/tickwalk.h>

int main() {
  static tickwalk::TickSample tick;
  tickwalk::Sampler sampler(
      [](const tickwalk::RegisterState& registers) { tick.Init(registers); });
  if (!sampler.Start().ok()) return 1;
  while (sampler.samples_taken() < 10) {
  }
  sampler.Stop();
  return tick.frames_count >= 3 && tick.end == tickwalk::WalkEnd::kComplete ? 0
                                                                            : 2;
}
