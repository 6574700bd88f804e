#include "lua_stack.h"

#include <execinfo.h>
#include <unwind.h>

#include <algorithm>
#include <string_view>

namespace {

constexpr int kMaxLevels = 120;

std::vector<void*> NativeCallers() {
  void* frames[16];
  std::vector<void*> functions(frames, frames + backtrace(frames, 16));
  for (void*& address : functions)
    address = _Unwind_FindEnclosingFunction(address);
  return functions;
}

// luaV_execute is not exported. It is the innermost function of Lua's that both
// a hook and a C function are called from.
void* FindInterpreterLoop() {
  static std::vector<void*> from_hook;
  static std::vector<void*> from_call;
  lua_State* lua = luaL_newstate();
  const lua_CFunction probe = [](lua_State*) {
    from_call = NativeCallers();
    return 0;
  };
  lua_register(lua, "probe", probe);
  lua_sethook(
      lua, [](lua_State*, lua_Debug*) { from_hook = NativeCallers(); },
      LUA_MASKCOUNT, 1);
  static_cast<void>(luaL_dostring(lua, "probe()"));
  lua_close(lua);
  std::erase(from_hook, reinterpret_cast<void*>(&NativeCallers));
  std::erase(from_hook, from_call.front());  // A sanitizer's backtrace.
  return *std::find_first_of(from_hook.begin(), from_hook.end(),
                             from_call.begin(), from_call.end());
}

}  // namespace

LuaStack::LuaStack(lua_CFunction resume)
    : resume_(reinterpret_cast<void*>(resume)),
      interpreter_loop_(FindInterpreterLoop()) {}

LuaStack::~LuaStack() {
  for (const uint64_t& stand_in : stand_ins_)
    static_cast<void>(tickwalk::CodeDeleted(&stand_in));
}

void* LuaStack::AddressOf(const lua_Debug& frame) {
  const bool is_c = frame.what[0] == 'C';
  const std::string name = frame.name != nullptr  ? frame.name
                           : frame.what[0] == 'm' ? "main chunk"
                                                  : "function";
  Function& function =
      functions_[{is_c ? name : frame.short_src, frame.linedefined}];
  // Lua knows a name only from the call, so keep the first one seen.
  if (function.name.empty()) {
    function.name = name + (is_c ? " [C]"
                                 : " (" + std::string(frame.short_src) + ":" +
                                       std::to_string(frame.linedefined) + ")");
  }
  void*& address = function.lines[frame.currentline];
  if (address != nullptr) return address;
  tickwalk::CodeDescription code;
  code.kind = tickwalk::CodeKind::kBytecode;
  code.start = address = &stand_ins_.emplace_back();
  code.size = 1;
  code.name = function.name;
  code.file = frame.source[0] == '@' ? frame.source + 1 : frame.short_src;
  code.positions = {{0, static_cast<uint32_t>(std::max(frame.currentline, 0))}};
  static_cast<void>(
      tickwalk::CodeCreated(std::move(code)));  // At worst it has no name.
  return address;
}

std::vector<LuaStack::Run> LuaStack::ReadThread(lua_State* thread,
                                                int first_level) {
  std::vector<lua_Debug> frames;
  for (lua_Debug frame; frames.size() < kMaxLevels &&
                        lua_getstack(thread, first_level++, &frame) != 0;) {
    lua_getinfo(thread, "Sln", &frames.emplace_back(frame));
  }
  std::vector<Run> runs;
  bool called_from_c = true;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    const bool is_c = frame->what[0] == 'C';
    const std::string_view how = frame->namewhat;
    if (!is_c &&
        (called_from_c || how == "metamethod" || how == "for iterator"))
      runs.emplace_back();
    if (!runs.empty()) runs.back().push_back(AddressOf(*frame));
    called_from_c = is_c;
  }
  return runs;
}

void LuaStack::Read(const std::vector<lua_State*>& threads, bool skip_top) {
  threads_.clear();
  for (lua_State* thread : threads)
    threads_.push_back(
        ReadThread(thread, skip_top && thread == threads.back() ? 1 : 0));
}

void* LuaStack::FunctionAt(void* address) {
  const auto [entry, is_new] = function_starts_.try_emplace(address);
  if (is_new) entry->second = _Unwind_FindEnclosingFunction(address);
  return entry->second;
}

void LuaStack::JoinTo(tickwalk::TickSample& tick) {
  // For each thread, outermost first: where its native frames begin, then its
  // loops.
  std::vector<std::vector<size_t>> marks = {{tick.frames_count - 1}};
  for (size_t i = tick.frames_count; i-- > 0;) {
    void* function =
        FunctionAt(static_cast<char*>(tick.frames[i]) + (i == 0 ? 1 : 0));
    if (function == resume_) marks.push_back({i});
    if (function == interpreter_loop_) marks.back().push_back(i);
  }
  // What goes just inside each native frame. A coroutine that was resumed
  // within a pcall has more runs than loops: its outer runs wait with the first
  // loop.
  std::map<size_t, Run> inside;
  for (size_t thread = 0; thread < std::min(marks.size(), threads_.size());
       ++thread) {
    const size_t loops = marks[thread].size() - 1;
    const std::vector<Run>& runs = threads_[thread];
    const size_t waiting = runs.size() - std::min(runs.size(), loops);
    for (size_t i = 0; i < runs.size() && (loops > 0 || thread > 0); ++i) {
      Run& place =
          inside[marks[thread][std::min(loops, 1 + i - std::min(i, waiting))]];
      place.insert(place.end(), runs[i].begin(), runs[i].end());
    }
  }

  const std::vector<void*> native(tick.frames, tick.frames + tick.frames_count);
  const std::vector<tickwalk::FrameKind> kinds(
      tick.frame_kinds, tick.frame_kinds + tick.frames_count);
  tick.frames_count = 0;
  const auto append = [&tick](void* address, tickwalk::FrameKind kind) {
    if (tick.frames_count == tickwalk::TickSample::kMaxFramesCount) {
      tick.end = tickwalk::WalkEnd::kFrameLimit;
      return;
    }
    tick.frame_kinds[tick.frames_count] = kind;
    tick.frames[tick.frames_count++] = address;
  };
  for (size_t i = 0; i < native.size(); ++i) {
    if (const auto run = inside.find(i); run != inside.end()) {
      for (auto frame = run->second.rbegin(); frame != run->second.rend();
           ++frame)
        append(*frame, tickwalk::FrameKind::kInterpreted);
    }
    append(native[i], kinds[i]);
  }
  // The stand-ins may be newer than the tick.
  tick.timestamp = std::chrono::steady_clock::now();
}
