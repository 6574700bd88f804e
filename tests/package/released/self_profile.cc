// Profiles itself at work in SQLite and zlib, on several threads, and prints
// the report. Each argument is a file to save the profile to as well.
#include <sqlite3.h>
#include <tickwalk/tickwalk.h>
#include <zlib.h>

#include <cstdlib>
#include <iostream>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

void Require(bool holds, const std::string& complaint) {
  if (holds) return;
  std::cerr << "self_profile: " << complaint << '\n';
  std::_Exit(1);
}

void Require(const tickwalk::Status& status) {
  Require(status.ok(), status.message());
}

void Execute(sqlite3* database, const char* sql) {
  const int result = sqlite3_exec(database, sql, nullptr, nullptr, nullptr);
  Require(result == SQLITE_OK, sqlite3_errmsg(database));
}

void LoadOrders(sqlite3* database) {
  Execute(database, R"(
      CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, cents INTEGER);
      CREATE INDEX by_customer ON orders(customer);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000)
      INSERT INTO orders SELECT i, printf('customer %d', i * 7919 % 5000), i * 31 % 9973 FROM n)");
}

void RankCustomers(sqlite3* database) {
  for (int i = 0; i < 4; ++i) {
    Execute(database,
            "SELECT customer, sum(cents) FROM orders GROUP BY 1 ORDER BY 2 "
            "DESC LIMIT 10");
  }
}

void RunQueries() {
  tickwalk::RegisterThread();  // Optional: it spares the wait to be found.
  sqlite3* database = nullptr;
  Require(sqlite3_open(":memory:", &database) == SQLITE_OK,
          "cannot open a database");
  LoadOrders(database);
  RankCustomers(database);
  sqlite3_close(database);
}

std::string WriteLog() {
  std::minstd_rand random(1);
  std::string log;
  while (log.size() < 4'000'000)
    log += "GET /orders/" + std::to_string(random() % 100'000) + " 200\n";
  return log;
}

void CompressLogs() {
  tickwalk::RegisterThread();
  const std::string log = WriteLog();
  std::vector<Bytef> packed(compressBound(static_cast<uLong>(log.size())));
  for (const int level : {1, 6, 9}) {
    auto size = static_cast<uLongf>(packed.size());
    const int result = compress2(packed.data(), &size,
                                 reinterpret_cast<const Bytef*>(log.data()),
                                 static_cast<uLong>(log.size()), level);
    Require(result == Z_OK, "cannot compress");
  }
}

}  // namespace

int main(int argc, char** argv) {
  tickwalk::Profiler profiler;
  Require(profiler.Start());

  std::thread queries(RunQueries);
  std::thread compression(CompressLogs);
  RunQueries();
  queries.join();
  compression.join();

  const tickwalk::Profile profile = profiler.Stop();
  std::string report;
  Require(profile.Serialize(tickwalk::Format::kText, &report));
  std::cout << report;
  for (int i = 1; i < argc; ++i) Require(profile.Save(argv[i]));
}
