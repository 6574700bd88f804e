#ifndef TICKWALK_VIEWS_LIVE_TABLE_H_
#define TICKWALK_VIEWS_LIVE_TABLE_H_

#include <string>
#include <vector>

#include "model/profile_data.h"

namespace tickwalk::internal {

// The figures of `tickwalk top`, for the last few seconds. Its texts are
// printable.
struct LiveFigures {
  struct Row {
    std::string name;
    std::string doing;
    Weight self = 0;
    Weight total = 0;
  };

  static LiveFigures Of(const ProfileData& data);

  std::string headline;
  std::vector<std::string> warnings = {};
  Weight whole = 0;
  std::vector<Row> own_functions = {};
  std::vector<Row> all_functions = {};
  std::vector<Row> threads = {};  // Each one's `total` is the profile's length.
};

struct LiveChoices {
  enum class Order : uint8_t { kSelf, kTotal, kName };

  Order order = Order::kSelf;
  bool shows_all_functions = false;
  std::string filter;
};

// At most that many lines, which are not cut to any width.
std::vector<std::string> WriteLiveTable(const LiveFigures& figures,
                                        const LiveChoices& choices,
                                        size_t height);

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_LIVE_TABLE_H_
