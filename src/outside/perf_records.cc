#include "outside/perf_records.h"

#include <sys/sysmacros.h>

#include <algorithm>

#include "base/byte_cursor.h"
#include "platform/linux/register_layout.h"
#include "symbols/elf/elf_file.h"

namespace tickwalk::internal {
namespace {

constexpr size_t kBody = sizeof(perf_event_header);
constexpr size_t kIdentitySize = 16;

// The list has the kernel's frames and then the user's, each after a marker and
// each starting with the pc.
void SplitCallChain(std::span<const uint64_t> chain, PerfSample& sample) {
  const auto user =
      std::ranges::find(chain, static_cast<uint64_t>(PERF_CONTEXT_USER));
  if (chain.begin() != user) sample.kernel_frames = {chain.begin() + 1, user};
  if (chain.end() - user > 2) sample.frame_chain = {user + 2, chain.end()};
}

}  // namespace

RecordHead ParseHead(std::string_view record) {
  const auto header = StructAt<perf_event_header>(record, 0);
  ByteCursor in(record, header.type == PERF_RECORD_SAMPLE
                            ? kBody
                            : record.size() - kIdentitySize);
  return {header.type, header.misc, in.Read<uint32_t>(), in.Read<uint32_t>(),
          TimePoint(Nanos(in.Read<int64_t>()))};
}

PerfSample ParseSample(std::string_view record) {
  PerfSample sample;
  ByteCursor in(record, kBody + kIdentitySize);
  const auto count = in.Read<uint64_t>();
  const AddressRange chain =
      in.Skip(std::min<uint64_t>(count, record.size()) * sizeof(uint64_t));
  SplitCallChain(
      {ToPointer<const uint64_t>(ToAddress(record.data()) + chain.begin),
       chain.size() / sizeof(uint64_t)},
      sample);

  const auto abi = in.Read<uint64_t>();
  if (abi == PERF_SAMPLE_REGS_ABI_NONE) return sample;
  sample.has_other_word_size =
      abi !=
      (kWordSize == 8 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32);
  if (sample.has_other_word_size) return sample;
  RegisterFile& registers = sample.registers.emplace();
  for (const RegisterLayout::Register& place : kRegisterLayout.registers) {
    const auto value = static_cast<uintptr_t>(in.Read<uint64_t>());
    if (place.number == RegisterLayout::kPc) registers.pc = value;
    registers.Set(place.number, value);
  }
  const AddressRange room = in.Skip(in.Read<uint64_t>());
  sample.stack = Slice(record, room.begin,
                       std::min<uint64_t>(room.size(), in.Read<uint64_t>()));
  sample.fills_its_room = sample.stack.size() == room.size();
  return sample;
}

Snapshot PerfSample::ToSnapshot() const {
  const uintptr_t sp = registers->Get(Cpu::kSp).value_or(0);
  const size_t size = sp % kWordSize == 0 ? stack.size() : 0;
  return {*registers, {{sp, sp + size}, stack.data()}, frame_chain};
}

CodeMapping ParseMapping(std::string_view record) {
  ByteCursor in(record, kBody + 8);
  CodeMapping mapping;
  mapping.range.begin = static_cast<uintptr_t>(in.Read<uint64_t>());
  mapping.range.end =
      mapping.range.begin + static_cast<uintptr_t>(in.Read<uint64_t>());
  mapping.offset = in.Read<uint64_t>();
  const auto major = in.Read<uint32_t>();
  const auto minor = in.Read<uint32_t>();
  mapping.device = makedev(major, minor);
  mapping.inode = in.Read<uint64_t>();
  in.Skip(16);  // The inode's generation, the rights and the flags.
  mapping.path = in.ReadTerminated();
  return mapping;
}

TaskRecord ParseTask(std::string_view record) {
  ByteCursor in(record, kBody);
  TaskRecord task;
  task.process = in.Read<uint32_t>();
  const bool is_name =
      StructAt<perf_event_header>(record, 0).type == PERF_RECORD_COMM;
  if (!is_name) task.parent = in.Read<uint32_t>();
  task.thread = in.Read<uint32_t>();
  if (is_name) task.name = in.ReadTerminated();
  return task;
}

uint64_t ParseLoss(std::string_view record) {
  return StructAt<uint64_t>(record, kBody + 8);
}

}  // namespace tickwalk::internal
