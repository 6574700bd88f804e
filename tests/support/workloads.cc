#include "support/workloads.h"

#include <sqlite3.h>
#include <zlib.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <lua.hpp>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace tickwalk::test {
namespace {

void Check(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

}  // namespace

void RunSqlite(int rows) {
  const std::string sql =
      "CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT, value REAL); CREATE "
      "INDEX by_name ON t(name);"
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i "
      "< " +
      std::to_string(rows) +
      ") INSERT INTO t SELECT i, printf('row %d', i * 7919 % 997), i / 3.0 "
      "FROM n;"
      "SELECT name, avg(value) FROM t WHERE name LIKE '%1%' GROUP BY 1 ORDER "
      "BY 2;"
      "UPDATE t SET name = upper(name) WHERE id % 3 = 0;";
  sqlite3* database = nullptr;
  Check(sqlite3_open(":memory:", &database) == SQLITE_OK, "sqlite3_open");
  Check(sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr) ==
            SQLITE_OK,
        "sqlite3_exec");
  sqlite3_close(database);
}

void RunLua() {
  constexpr char kScript[] = R"(
      local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
      for round = 1, 100 do
        local words = {}
        for i = 1, 20 do words[i] = string.format("%d:%s", i * 7 % 11, ("x"):rep(i)) end
        table.sort(words, function(a, b) return a < b end)
        assert(table.concat(words):gsub("x+", string.upper) and fib(8) == 21)
        assert(pcall(fib, 3))
      end)";
  lua_State* lua = luaL_newstate();
  luaL_openlibs(lua);
  Check(luaL_dostring(lua, kScript) == 0, "luaL_dostring");
  lua_close(lua);
}

void RunZlib() {
  std::string text;
  for (int i = 0; i < 200; ++i)
    text += "line " + std::to_string(i * i % 89) + "\n";
  std::vector<Bytef> packed(4096);
  std::vector<Bytef> unpacked(text.size());
  for (const int level : {1, 9}) {
    uLongf packed_size = packed.size();
    uLongf size = unpacked.size();
    Check(compress2(packed.data(), &packed_size,
                    reinterpret_cast<const Bytef*>(text.data()), text.size(),
                    level) == Z_OK,
          "compress2");
    Check(
        uncompress(unpacked.data(), &size, packed.data(), packed_size) == Z_OK,
        "uncompress");
  }
}

void RunStandardLibraries() {
  for (int round = 1; round < 100; ++round) {
    std::map<std::string, double> values;
    std::stringstream stream;
    for (int i = 0; i < 8; ++i)
      stream << "key" << i * round << ' ' << std::pow(1.5, i + round) << '\n';
    for (std::string key; stream >> key;) stream >> values[key];
    char rows[8][32];
    for (auto& row : rows)
      std::snprintf(row, sizeof row, "%x %g", std::rand(),
                    std::strtod("2.5e3", nullptr));
    std::qsort(rows, std::size(rows), sizeof rows[0],
               [](const void* a, const void* b) {
                 return std::strcmp(static_cast<const char*>(a),
                                    static_cast<const char*>(b));
               });
    const auto through_vdso = std::chrono::steady_clock::now();
    Check(values.size() == 8 && through_vdso.time_since_epoch().count() > 0,
          "streams");
  }
}

}  // namespace tickwalk::test
