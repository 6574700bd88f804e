#ifndef TICKWALK_ANALYSIS_OVERVIEW_H_
#define TICKWALK_ANALYSIS_OVERVIEW_H_

#include <string>
#include <vector>

#include "analysis/filter.h"
#include "analysis/own_code.h"
#include "model/profile_data.h"

namespace tickwalk::internal {

// Time in one of the program's own functions, with the libraries that it calls.
// Its texts are printable.
struct OwnUse {
  std::string function;
  std::string doing;  // What it waits for, or calls most. It may be empty.
  Weight weight = 0;
};

struct RuntimeShare {
  // The two as rows of a table. One that has no weight is left out.
  std::vector<OwnUse> Rows() const;

  const char* language;
  Weight collector = 0;
  Weight compiler = 0;
};

// What a first look at a profile should show.
struct Overview {
  std::vector<OwnUse> uses;  // Heaviest first. Idle threads and runtimes' own
                             // threads are not among them.
  std::vector<RuntimeShare> runtimes;
  // Threads that only waited for work, or for others to end. There are none
  // unless another did something.
  std::vector<bool> is_idle;  // By context.
  size_t idle_threads = 0;
  Weight idle_weight = 0;
  Weight resting_weight = 0;  // Of the other threads' waits for work inside a
                              // library, as in its pool.
};
Overview MakeOverview(const ProfileData& data, const OwnCode& code);

struct Folding {
  bool keeps_plumbing = false;
  bool starts_with_program = false;
  std::vector<bool> skipped_contexts = {};
  // If set, only stacks with such a function are kept, from that one out, and
  // upside down.
  NameFilter callee = nullptr;
};
// Gives only the stacks and their weights, with one function in each location.
ProfileData FoldStacks(const ProfileData& data, const OwnCode& code,
                       const Folding& folding);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_OVERVIEW_H_
