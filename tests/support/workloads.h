// Real work in the system's libraries.
#ifndef TICKWALK_TESTS_SUPPORT_WORKLOADS_H_
#define TICKWALK_TESTS_SUPPORT_WORKLOADS_H_

namespace tickwalk::test {

void RunSqlite(int rows);
void RunLua();
void RunZlib();
void RunStandardLibraries();

}  // namespace tickwalk::test

#endif  // TICKWALK_TESTS_SUPPORT_WORKLOADS_H_
