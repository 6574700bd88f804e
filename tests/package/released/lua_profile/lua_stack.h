// Reads Lua's stack at a safe point, and joins it to a tick's native one.
#ifndef TICKWALK_EXAMPLES_LUA_PROFILE_LUA_STACK_H_
#define TICKWALK_EXAMPLES_LUA_PROFILE_LUA_STACK_H_

#include <tickwalk/tickwalk.h>

#include <deque>
#include <lua.hpp>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

class LuaStack {
 public:
  // `resume` is the C function from which every coroutine runs.
  explicit LuaStack(lua_CFunction resume);
  ~LuaStack();
  LuaStack(const LuaStack&) = delete;
  LuaStack& operator=(const LuaStack&) = delete;

  // `threads` are the main one and the coroutines that it is running, in order.
  // `skip_top` leaves out a call that began only after the tick.
  void Read(const std::vector<lua_State*>& threads, bool skip_top);
  void JoinTo(tickwalk::TickSample& tick);

 private:
  // The frames, outermost first, of one native call of Lua's interpreter loop.
  using Run = std::vector<void*>;

  struct Function {
    std::string name;
    std::map<int, void*> lines;
  };

  std::vector<Run> ReadThread(lua_State* thread, int first_level);
  void* AddressOf(const lua_Debug& frame);
  void* FunctionAt(void* address);

  void* resume_;
  void* interpreter_loop_;
  std::vector<std::vector<Run>> threads_;
  std::map<std::pair<std::string, int>, Function>
      functions_;  // By where they are defined.
  // Lua shows no bytecode addresses, so each line gets a byte here as its own.
  std::deque<uint64_t> stand_ins_;
  std::unordered_map<void*, void*> function_starts_;
};

#endif  // TICKWALK_EXAMPLES_LUA_PROFILE_LUA_STACK_H_
