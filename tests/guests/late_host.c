// Loads Lua and then Python after it has started, and has one call the other.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void* Load(const char* name, int scope) {
  void* library = dlopen(name, RTLD_NOW | scope);
  if (library == NULL) puts(dlerror()), exit(1);
  return library;
}

#define CALL(library, name, result, ...) \
  ((result(*)())dlsym(library, #name))(__VA_ARGS__)

static int InPython(void) {
  void* python = Load(PYTHON_LIBRARY, RTLD_GLOBAL);
  CALL(python, Py_InitializeEx, void, 0);
  CALL(python, PyRun_SimpleString, int,
       "def snake():\n  for _ in range(20_000_000): pass\nsnake()");
  return 0;
}

static void RunLua(const char* name, const char* script) {
  void* lua = Load(name, RTLD_LOCAL);
  void* state = CALL(lua, luaL_newstate, void*, 0);
  CALL(lua, luaL_loadstring, int, state, script);
  CALL(lua, lua_pushcclosure, void, state, InPython, 0);
  // No protected call leads to the state.
  CALL(lua, lua_callk, void, state, 1, 0, 0L, NULL);
  CALL(lua, lua_close, void, state);
  dlclose(lua);
  if (dlopen(name, RTLD_NOW | RTLD_NOLOAD) != NULL)
    puts("it stayed loaded"), exit(1);
}

int main(void) {
  usleep(50000);
  RunLua("liblua5.3.so.0",
         "local function first() for i = 1, 6e7 do end end first()");
  RunLua("liblua5.4.so.0",
         "local python = ... local function moon() python() end moon()");
}
