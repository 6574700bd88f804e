#include "lua_profiler.h"

#include <ctime>

namespace {

LuaProfiler* current;

std::chrono::nanoseconds OwnCpuTime() {
  timespec time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) +
         std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

LuaProfiler::LuaProfiler(lua_State* lua) : threads_{lua}, running_(lua) {
  current = this;
  threads_.reserve(256);  // More than Lua lets coroutines nest.
  lua_getglobal(lua, "coroutine");
  lua_getfield(lua, -1, "resume");
  original_resume_ = lua_tocfunction(lua, -1);
  lua_pop(lua, 1);
  const luaL_Reg replacements[] = {
      {"resume", Resume}, {"wrap", Wrap}, {nullptr, nullptr}};
  luaL_setfuncs(lua, replacements, 0);
  lua_pop(lua, 1);
}

tickwalk::Status LuaProfiler::Start() {
  charged_until_ = OwnCpuTime();
  return sampler_.Start();
}

tickwalk::Profile LuaProfiler::Stop() {
  sampler_.Stop();
  JoinWaitingTicks(false);
  if (lua_gethook(threads_[0]) == Hook) lua_sethook(threads_[0], nullptr, 0, 0);
  return builder_.Build();
}

void LuaProfiler::OnTick(const tickwalk::RegisterState& registers) {
  // A sampler ticks during a wait too, which is no CPU time.
  const std::chrono::nanoseconds weight = OwnCpuTime() - charged_until_;
  if (weight < std::chrono::microseconds(500)) return;
  charged_until_ += weight;
  if (taken_ - joined_ == ticks_.size()) {  // In one long C function.
    ticks_[(taken_ - 1) % ticks_.size()].weight += weight;
    return;
  }
  Tick& tick = ticks_[taken_++ % ticks_.size()];
  tick.sample.Init(registers);
  tick.weight = weight;
  // A script's own hook is left alone, and its ticks wait.
  lua_State* lua = running_;
  if (lua_gethook(lua) == nullptr)
    lua_sethook(lua, Hook, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

void LuaProfiler::Hook(lua_State* lua, lua_Debug* event) {
  lua_sethook(lua, nullptr, 0, 0);
  current->JoinWaitingTicks(event->event == LUA_HOOKCALL &&
                            lua == current->running_);
}

void LuaProfiler::JoinWaitingTicks(bool skip_top) {
  if (joined_ == taken_) return;
  stack_.Read(threads_, skip_top);
  for (const size_t end = taken_; joined_ != end; ++joined_) {
    Tick& tick = ticks_[joined_ % ticks_.size()];
    if (tick.sample.pc != nullptr) stack_.JoinTo(tick.sample);
    static_cast<void>(builder_.Add(
        tick.sample, tick.weight));  // It fails only without memory.
  }
}

[[gnu::noinline]] int LuaProfiler::Resume(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTHREAD);
  LuaProfiler& self = *current;
  self.JoinWaitingTicks(false);
  self.threads_.push_back(lua_tothread(lua, 1));
  self.running_ = self.threads_.back();
  const int results =
      self.original_resume_(lua);  // It catches the coroutine's errors.
  self.running_ = lua;
  self.JoinWaitingTicks(false);
  self.threads_.pop_back();
  return results;
}

int LuaProfiler::Wrap(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TFUNCTION);
  lua_State* coroutine = lua_newthread(lua);
  lua_pushvalue(lua, 1);
  lua_xmove(lua, coroutine, 1);
  lua_pushcclosure(lua, CallWrapped, 1);
  return 1;
}

int LuaProfiler::CallWrapped(lua_State* lua) {
  lua_State* coroutine = lua_tothread(lua, lua_upvalueindex(1));
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_insert(lua, 1);
  const int results = Resume(lua);
  if (lua_toboolean(lua, -results) != 0) return results - 1;
  // As Lua's own does: close its pending variables, and pass the error on.
  if (lua_status(coroutine) > LUA_YIELD) {
    lua_xmove(lua, coroutine, 1);
    lua_resetthread(coroutine);
    lua_xmove(coroutine, lua, 1);
  }
  if (lua_type(lua, -1) == LUA_TSTRING) {
    luaL_where(lua, 1);
    lua_insert(lua, -2);
    lua_concat(lua, 2);
  }
  return lua_error(lua);
}
