// What another process, or the kernel on its behalf, tells the command.
#include <vector>

#include "fuzz.h"
#include "outside/perf_records.h"
#include "process/kernel_symbols.h"
#include "process/peers.h"
#include "process/shown_command.h"

void tickwalk::internal::Fuzz(std::string_view bytes) {
  const std::string text(bytes);
  ParseStatus(text);
  ParseThreadTimes(text);
  ShowFilesOnly(text, {"/nonexistent", "/", "/bin/sh"});
  ShowAllArguments(text);
  Awaited lock;
  for (const auto kind :
       {Awaited::Kind::kWholeFileLock, Awaited::Kind::kRangeLock}) {
    lock.kind = kind;
    StandsInTheWay(lock, text);
  }
  for (const CodeMapping& mapping : ParseCodeMappings(text))
    Check(!mapping.range.empty());
  KernelSymbols kernel;
  if (kernel.Parse(text)) kernel.Find(UINTPTR_MAX / 2 + 0x1000);

  std::vector<uint64_t> aligned(bytes.size() / 8);
  const std::string_view record(
      reinterpret_cast<char*>(aligned.data()),
      bytes.copy(reinterpret_cast<char*>(aligned.data()), aligned.size() * 8));
  ParseHead(record);
  ParseLoss(record);
  Check(ParseMapping(record).path.size() + ParseTask(record).name.size() <=
        2 * record.size());
  const PerfSample sample = ParseSample(record);
  // Copying them shows that they lie within the record.
  std::vector<uint64_t> frames(sample.kernel_frames.begin(),
                               sample.kernel_frames.end());
  frames.insert(frames.end(), sample.frame_chain.begin(),
                sample.frame_chain.end());
  Check(8 * frames.size() + std::string(sample.stack).size() <= record.size());
}
