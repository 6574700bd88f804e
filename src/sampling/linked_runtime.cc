#include "sampling/linked_runtime.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "base/byte_cursor.h"
#include "base/compiler.h"
#include "platform/dynamic_library.h"
#include "platform/thread.h"
#include "runtime/agent_link.h"
#include "runtime/code_index.h"

namespace tickwalk::internal {
namespace {

constinit std::atomic<const LinkedRuntime*> linked_runtimes[4] = {};

// Writes nothing more once something has not fitted.
struct Writer {
  void Bytes(const void* bytes, size_t count) {
    fits = fits && count <= room.size() - size;
    if (!fits) return;
    std::copy_n(static_cast<const std::byte*>(bytes), count, &room[size]);
    size += count;
  }
  void Number(auto value) { Bytes(&value, sizeof value); }
  void Text(const std::string& text) {
    Bytes(text.data(), std::min({text.find('\0'), text.size(), size_t{2000}}));
    Number('\0');
  }

  std::span<std::byte> room;
  size_t size = 0;
  bool fits = true;
};

size_t Describe(uintptr_t address, uint32_t process,
                std::span<std::byte> room) noexcept {
  CodeIndex::Reader index(code_index);
  const PlacedCode* placed = index.FindAndMark(address);
  if (placed == nullptr || placed->described_by.load() == process) return 0;
  if (room.empty()) return 1;
  placed->described_by.store(process);
  const CodeDescription& code = placed->info->description;
  Writer out = {room};
  out.Number(Nanos(placed->since.time_since_epoch()).count());
  out.Number(uint64_t{placed->range.begin});
  out.Number(uint64_t{code.size});
  out.Text(code.name);
  out.Text(code.file);
  // If the rest does not fit, the code has its name and no lines.
  const size_t without_lines = out.size;
  out.Number(static_cast<uint32_t>(code.inlined.size()));
  for (const InlinedFunction& inlined : code.inlined) {
    out.Text(inlined.name);
    out.Text(inlined.file);
    out.Number(inlined.call_line);
    out.Number(inlined.caller);
  }
  for (const SourcePosition& position : code.positions) out.Number(position);
  return out.fits ? out.size : without_lines;
}

constexpr LinkedRuntime kOwnRuntime = {
    .has_knowledge =
        [](ThreadId id) noexcept {
          const ThreadRecord* thread =
              id == 0 ? FindThreadRecord(SampledThreadKey())
                      : FindThreadRecordById(static_cast<uintptr_t>(id));
          return code_index.was_ever_used() ||
                 (thread != nullptr && thread->scopes.depth.load() != 0);
        },
    .walk =
        [](const RegisterState& registers, const WalkOptions& options,
           const WalkOutput& output) noexcept {
          return WalkStack(registers, FindThreadRecord(SampledThreadKey()),
                           options, output);
        },
    .walk_waiting = WalkWaitingStack,
    .describe = Describe};

}  // namespace

bool IsRecorded() noexcept {
  return std::getenv("TICKWALK_RECORDING") != nullptr;
}

void LinkWithAgent() noexcept {
  static constinit std::atomic<bool> has_tried{false};
  if (has_tried.exchange(true) || !IsRecorded()) return;
  const auto link = reinterpret_cast<void (*)(const LinkedRuntime*)>(
      FindLibrarySymbol(nullptr, TICKWALK_NAME_OF(TICKWALK_LINK_FUNCTION)));
  if (link == nullptr) return;
  PinOwnModule();
  link(&kOwnRuntime);
}

void AddLinkedRuntime(const LinkedRuntime* runtime) noexcept {
  if (runtime == &kOwnRuntime) return;
  for (auto& slot : linked_runtimes) {
    const LinkedRuntime* none = nullptr;
    if (slot.compare_exchange_strong(none, runtime)) return;
  }
}

TICKWALK_HOT const LinkedRuntime* FindLinkedRuntime(ThreadId thread) noexcept {
  for (const auto& slot : linked_runtimes) {
    const LinkedRuntime* runtime = slot.load(std::memory_order_acquire);
    if (runtime == nullptr || runtime->has_knowledge(thread)) return runtime;
  }
  return nullptr;
}

bool ReadCodeDescription(std::span<const std::byte> bytes,
                         CodeDescription* code, TimePoint* since) {
  ByteCursor in(std::string_view(reinterpret_cast<const char*>(bytes.data()),
                                 bytes.size()));
  *since = TimePoint(
      std::chrono::duration_cast<Clock::duration>(Nanos(in.Read<int64_t>())));
  code->start = ToPointer(static_cast<uintptr_t>(in.Read<uint64_t>()));
  code->size = static_cast<size_t>(in.Read<uint64_t>());
  code->name = in.ReadTerminated();
  code->file = in.ReadTerminated();
  if (in.rest().empty()) return in.ok();
  const auto is_known = [code](int index) {
    return index < static_cast<int>(code->inlined.size());
  };
  for (auto count = in.Read<uint32_t>(); count > 0 && in.ok(); --count) {
    InlinedFunction inlined = {std::string(in.ReadTerminated()),
                               std::string(in.ReadTerminated()),
                               in.Read<uint32_t>(), in.Read<int>()};
    if (!is_known(inlined.caller)) return false;
    code->inlined.push_back(std::move(inlined));
  }
  while (in.ok() && !in.rest().empty()) {
    code->positions.push_back({in.Read<uint32_t>(), in.Read<uint32_t>(),
                               in.Read<uint32_t>(), in.Read<int>()});
    if (!is_known(code->positions.back().inlined)) return false;
  }
  return in.ok();
}

}  // namespace tickwalk::internal
