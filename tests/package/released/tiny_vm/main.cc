// Runs a guest program in the small VM.
//
//   tiny_vm [FILE]         prints its profile, and saves it to FILE
//   tiny_vm --perf FOLDER  writes a jitdump and a perf map for Linux perf
//   instead
#include <iostream>
#include <stdexcept>
#include <string>

#include "vm.h"

namespace {

using tiny_vm::Op;
using tiny_vm::Tier;
using tiny_vm::Vm;

uint32_t leaf_function;

void Require(const tickwalk::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

uint64_t CallGuestAgain(Vm& vm, uint64_t value) {
  return vm.Run(leaf_function, value);
}

uint64_t CollectGarbage(Vm& vm, uint64_t value) {
  vm.Collect();
  return value;
}

void RunProgram() {
  constexpr uint32_t kRounds = 50'000'000;
  Vm vm;
  const uint32_t call_back = vm.DefineNative(CallGuestAgain);
  const uint32_t collect = vm.DefineNative(CollectGarbage);
  leaf_function = vm.Define("leaf", Tier::kFrameless, {{Op::kMix, kRounds, 2}});
  const uint32_t framed =
      vm.Define("framed", Tier::kWithFramePointer,
                {{Op::kMix, kRounds, 11}, {Op::kNative, call_back, 12}});
  const uint32_t frameless = vm.Define("frameless", Tier::kFrameless,
                                       {{Op::kMix, kRounds, 21},
                                        {Op::kNative, collect, 22},
                                        {Op::kMix, kRounds, 23},
                                        {Op::kNative, call_back, 24}});
  const uint32_t script = vm.Define("script", Tier::kInterpreted,
                                    {{Op::kMix, kRounds, 31},
                                     {Op::kCall, framed, 32},
                                     {Op::kCall, frameless, 33}});
  for (uint64_t i = 0; i < 5; ++i) vm.Run(script, i);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 3 && std::string(argv[1]) == "--perf") {
    Require(tickwalk::StartJitDump(argv[2]));
    Require(tickwalk::StartPerfMap());
    RunProgram();
    Require(tickwalk::StopPerfFiles());
    return 0;
  }
  tickwalk::Profiler profiler;
  Require(profiler.Start());
  RunProgram();
  const tickwalk::Profile profile = profiler.Stop();
  std::string report;
  Require(profile.Serialize(tickwalk::Format::kText, &report));
  std::cout << report;
  if (argc > 1) Require(profile.Save(argv[1]));
} catch (const std::exception& error) {
  std::cerr << "tiny_vm: " << error.what() << '\n';
  return 1;
}
