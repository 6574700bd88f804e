#ifndef TICKWALK_EXAMPLES_LUA_PROFILE_LUA_PROFILER_H_
#define TICKWALK_EXAMPLES_LUA_PROFILE_LUA_PROFILER_H_

#include <tickwalk/tickwalk.h>

#include <atomic>
#include <chrono>
#include <lua.hpp>
#include <vector>

#include "lua_stack.h"

// Profiles stock Lua on the thread that makes it. One may exist at a time.
//
// Lua's stack cannot be read at just any instruction, but lua_sethook may be
// called from a signal handler. So a tick takes the native stack and sets a
// hook, which runs before Lua's stack next changes, and joins the two.
class LuaProfiler {
 public:
  // Replaces coroutine.resume and coroutine.wrap, to know which coroutine runs.
  explicit LuaProfiler(lua_State* lua);
  LuaProfiler(const LuaProfiler&) = delete;
  LuaProfiler& operator=(const LuaProfiler&) = delete;

  tickwalk::Status Start();
  tickwalk::Profile Stop();

 private:
  struct Tick {
    tickwalk::TickSample sample;
    std::chrono::nanoseconds weight;
  };

  static void Hook(lua_State* lua, lua_Debug* event);
  static int Resume(lua_State* lua);
  static int Wrap(lua_State* lua);
  static int CallWrapped(lua_State* lua);
  void OnTick(const tickwalk::RegisterState& registers);
  void JoinWaitingTicks(bool skip_top);

  lua_CFunction original_resume_;
  std::vector<lua_State*> threads_;
  std::atomic<lua_State*> running_;
  // A ring: the handler moves `taken_`, and the code it interrupts `joined_`.
  std::vector<Tick> ticks_ = std::vector<Tick>(256);
  std::atomic<size_t> taken_{0};
  std::atomic<size_t> joined_{0};
  std::chrono::nanoseconds charged_until_{};
  LuaStack stack_{Resume};
  tickwalk::ProfileBuilder builder_;
  tickwalk::Sampler sampler_{
      [this](const tickwalk::RegisterState& registers) { OnTick(registers); }};
};

#endif  // TICKWALK_EXAMPLES_LUA_PROFILE_LUA_PROFILER_H_
