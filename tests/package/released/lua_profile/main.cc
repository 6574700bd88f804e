// Runs a script on the system's Lua 5.4, and saves a profile that has its Lua
// functions among the C frames.
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "lua_profiler.h"

namespace {

LuaProfiler* profiler;
const char* output;

bool Check(const tickwalk::Status& status) {
  if (!status.ok()) std::cerr << "lua_profile: " << status.message() << '\n';
  return status.ok();
}

bool Save() {
  return profiler == nullptr ||
         Check(std::exchange(profiler, nullptr)->Stop().Save(output));
}

// Runs the original os.exit, which is the upvalue, after saving.
int SaveAndExit(lua_State* lua) {
  if (!Save()) std::exit(1);
  return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

int AddTraceback(lua_State* lua) {
  luaL_traceback(lua, lua, luaL_tolstring(lua, 1, nullptr), 1);
  return 1;
}

// `arguments` start with the script's name.
bool RunScript(lua_State* lua, int count, char** arguments) {
  lua_getglobal(lua, "os");
  lua_getfield(lua, -1, "exit");
  lua_pushcclosure(lua, SaveAndExit, 1);
  lua_setfield(lua, -2, "exit");
  lua_newtable(lua);
  for (int i = 0; i < count; ++i) {
    lua_pushstring(lua, arguments[i]);
    lua_rawseti(lua, -2, i);
  }
  lua_setglobal(lua, "arg");
  lua_pushcfunction(lua, AddTraceback);
  const int handler = lua_gettop(lua);
  if (luaL_loadfile(lua, arguments[0]) == LUA_OK &&
      lua_checkstack(lua, count) != 0) {
    for (int i = 1; i < count; ++i) lua_pushstring(lua, arguments[i]);
    if (lua_pcall(lua, count - 1, 0, handler) == LUA_OK) return true;
  }
  std::cerr << "lua_profile: " << lua_tostring(lua, -1) << '\n';
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  int option = 0;
  while ((option = getopt(argc, argv, "+o:")) == 'o') output = optarg;
  if (option != -1 || output == nullptr || optind == argc) {
    std::cerr << "Usage: lua_profile -o FILE SCRIPT [ARGUMENTS]\n";
    return 2;
  }
  lua_State* lua = luaL_newstate();
  luaL_openlibs(lua);
  lua_gc(lua, LUA_GCGEN, 0, 0);  // As the lua command does.
  LuaProfiler running(lua);
  if (!Check(running.Start())) return 1;
  profiler = &running;
  const bool succeeded = RunScript(lua, argc - optind, argv + optind);
  const bool saved = Save();
  lua_close(lua);
  return succeeded && saved ? 0 : 1;
}
