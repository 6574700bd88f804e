#include "support/single_stepper.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <semaphore.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <iterator>
#include <optional>
#include <sstream>
#include <thread>

#include "base/address.h"
#include "platform/context.h"
#include "platform/thread.h"
#include "support/outside.h"

namespace tickwalk::test {
namespace {

using internal::kWordSize;
using internal::LoadForeign;
using internal::ToAddress;

constexpr greg_t kTrapFlag = 0x100;
constexpr size_t kMaxDepth = 512;

struct Stack {
  void* frames[kMaxDepth];
  size_t count;
};

struct Miss {
  Stack expected, walked;
  WalkEnd end;
};

// One step's registers and stack, to be walked many steps later.
struct Copy {
  internal::RegisterFile registers;
  internal::AddressRange range;
  uintptr_t words[16384];  // One of the frame shapes takes 70,000 bytes.
  Stack expected;
  size_t depth;
};

struct Signal {
  Signal() { sem_init(&count, 0, 0); }
  void Post() { sem_post(&count); }
  void Await() {
    while (sem_wait(&count) != 0) continue;
  }
  sem_t count = {};
};

struct State {
  // These are for the walk of copies alone.
  // That walk allocates, and the stepped code may be in the allocator, so
  // another thread makes it.
  std::jthread walker;
  Signal has_copies;
  Signal has_walked;
  uintptr_t stack_end = 0;
  std::vector<Copy> copies;
  size_t copy_count = 0;

  StepOptions options;
  StepResult result;
  volatile bool is_done = false;
  Stack outer;  // The callers of the function that sets the flag.
  struct {
    uintptr_t slot;
    void* return_address;
  } calls[kMaxDepth];
  size_t depth = 0;
  uintptr_t last_pc = 0;
  Miss now;
  Miss misses[8];
  size_t miss_count = 0;
} * state;

bool IsCall(uintptr_t pc) {
  auto byte = LoadForeign<uint8_t>(pc);
  while (byte == 0x66 || byte == 0x67 || byte == 0x2e || byte == 0x3e ||
         byte == 0x65 || byte == 0xf2 ||
         (kWordSize == 8 && (byte & 0xf0) == 0x40)) {
    byte = LoadForeign<uint8_t>(++pc);
  }
  return byte == 0xe8 ||
         (byte == 0xff && (LoadForeign<uint8_t>(pc + 1) & 0x38) == 0x10);
}

// Judges `state->now`. `depth` counts the calls made since stepping began.
void Judge(size_t depth) {
  const Stack& expected = state->now.expected;
  const Stack& walked = state->now.walked;
  StepResult& result = state->result;
  // Frame pointers alone lose their way in the harness, which has none.
  const bool whole = state->options.unwinder != Unwinder::kFramePointer;
  const size_t compared =
      whole ? expected.count : std::max<size_t>(depth, 2) - 1;
  const bool is_exact =
      (whole ? walked.count == compared : walked.count >= compared) &&
      std::equal(expected.frames, expected.frames + compared, walked.frames);
  result.exact += is_exact ? 1 : 0;
  if (state->now.end == WalkEnd::kComplete)
    ++(is_exact ? result.exact_and_complete : result.wrong_but_complete);
  if (!is_exact && state->miss_count < std::size(state->misses))
    state->misses[state->miss_count++] = state->now;
}

void ServeCopies() {
  Outside outside(state->options.unwinder);
  outside.FollowSelf();
  for (; state->has_walked.Post(), state->has_copies.Await(),
         state->copy_count != 0;
       state->copy_count = 0) {
    for (const Copy& copy : std::span(state->copies).first(state->copy_count)) {
      const internal::WalkedStack stack =
          outside.Walk(copy.registers, {copy.range, copy.words});
      std::ranges::copy(stack.frames, state->now.walked.frames);
      state->now.expected = copy.expected;
      state->now.walked.count = stack.frames.size();
      state->now.end = stack.end;
      Judge(copy.depth);
    }
  }
}

void WalkCopies() {
  if (state->copy_count == 0) return;
  state->has_copies.Post();
  state->has_walked.Await();
}

void CopyStack(const RegisterState& registers) {
  Copy& copy = state->copies[state->copy_count++];
  copy.registers = {};
  internal::ReadContext(registers.context, &copy.registers);
  // As the kernel does, it leaves the red zone out.
  const uintptr_t begin = ToAddress(registers.sp);
  copy.range = {begin, std::min(state->stack_end, begin + sizeof copy.words)};
  for (size_t i = 0; i < copy.range.size() / kWordSize; ++i)
    copy.words[i] = LoadForeign(begin + i * kWordSize);
  copy.expected = state->now.expected;
  copy.depth = state->depth;
  if (state->copy_count == state->copies.size()) WalkCopies();
}

void PrepareCopies() {
  state->walker = std::jthread(ServeCopies);
  state->has_walked.Await();
  state->stack_end = internal::CurrentStackBounds()->end;
  state->copies.resize(100);
}

void Compare(const RegisterState& registers) {
  Stack& expected = state->now.expected;
  Stack& walked = state->now.walked;
  expected.count = 0;
  expected.frames[expected.count++] = registers.pc;
  for (size_t i = state->depth; i-- > 0;)
    expected.frames[expected.count++] = state->calls[i].return_address;
  for (size_t i = 1; i < state->outer.count; ++i)
    expected.frames[expected.count++] = state->outer.frames[i];
  ++state->result.steps;
  if (state->walker.joinable()) return CopyStack(registers);

  SampleInfo info;
  WalkOptions options;
  options.unwinder = state->options.unwinder;
  FrameKind kinds[kMaxDepth];
  options.frame_kinds = kinds;
  GetStackSample(registers, walked.frames, kMaxDepth, &info, options);
  walked.count = 0;
  for (size_t i = 0; i < info.frames_count; ++i) {
    if (kinds[i] != FrameKind::kInterpreted)
      walked.frames[walked.count++] = walked.frames[i];
  }
  if (state->options.on_step) state->options.on_step(registers);
  state->now.end = info.end;
  Judge(state->depth);
}

void OnTrap(int /*signal*/, siginfo_t* /*info*/, void* context) {
  greg_t& flags = static_cast<ucontext_t*>(context)
                      ->uc_mcontext.gregs[kWordSize == 8 ? 17 : 16];
  if (state->is_done || state->result.steps >= state->options.max_steps) {
    flags &= ~kTrapFlag;
    return;
  }
  flags |= kTrapFlag;

  const RegisterState registers = RegisterStateFromContext(context);
  const uintptr_t pc = ToAddress(registers.pc);
  const uintptr_t sp = ToAddress(registers.sp);
  while (state->depth > 0 && state->calls[state->depth - 1].slot < sp)
    --state->depth;
  const bool was_call = state->last_pc != 0 && IsCall(state->last_pc);
  if (was_call && LoadForeign(sp) != pc)
    state->calls[state->depth++] = {sp, LoadForeign<void*>(sp)};
  state->last_pc = pc;
  if (!state->options.only_at_calls || was_call || IsCall(pc))
    Compare(registers);
}

[[gnu::noinline]] void RunTrapped(const std::function<void()>& body) {
  Stack& outer = state->outer;
  outer.count = static_cast<size_t>(backtrace(outer.frames, kMaxDepth));
  // A sanitizer's wrapper around backtrace adds a frame.
  void** own = std::find(outer.frames, outer.frames + outer.count,
                         __builtin_return_address(0)) -
               1;
  outer.count = static_cast<size_t>(
      std::move(own, outer.frames + outer.count, outer.frames) - outer.frames);
  asm volatile("int3" ::: "memory");
  body();
  state->is_done = true;
}

void Print(std::ostream& out, const char* title, const Stack& stack) {
  out << title << " (" << stack.count << "):";
  for (size_t i = 0; i < std::min<size_t>(stack.count, 5); ++i) {
    Dl_info module = {};
    dladdr(stack.frames[i], &module);
    const std::string path =
        module.dli_fname != nullptr ? module.dli_fname : "?";
    out << ' ' << path.substr(path.rfind('/') + 1) << "+0x" << std::hex
        << ToAddress(stack.frames[i]) - ToAddress(module.dli_fbase) << std::dec;
  }
  out << '\n';
}

}  // namespace

StepResult SingleStep(const std::function<void()>& body,
                      const StepOptions& options) {
  RegisterThread();
  const auto owner = std::make_unique<State>();
  state = owner.get();
  state->options = options;
  struct sigaction action = {};
  struct sigaction before = {};
  action.sa_sigaction = OnTrap;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &action, &before);
  {
    // The tests are run again with this set, to prove the other walks.
    const char* variable = std::getenv("SINGLE_STEP_WALK");
    const std::string_view walk = variable != nullptr ? variable : "";
    std::optional<ScopedLabel> label;
    std::optional<EntryScope> entry;
    if (walk == "labelled") label.emplace("key", "value");
    if (walk == "guest") entry.emplace();
    if (walk == "copied") PrepareCopies();
    RunTrapped(body);
    WalkCopies();
    state->has_copies.Post();  // With none, the thread ends.
    state->walker = {};
  }
  sigaction(SIGTRAP, &before, nullptr);

  std::ostringstream misses;
  for (size_t i = 0; i < state->miss_count; ++i) {
    misses << "end " << static_cast<int>(state->misses[i].end) << '\n';
    Print(misses, "  expected", state->misses[i].expected);
    Print(misses, "  walked  ", state->misses[i].walked);
  }
  state->result.misses = misses.str();
  state = nullptr;
  return owner->result;
}

}  // namespace tickwalk::test
