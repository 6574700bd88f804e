#ifndef TICKWALK_TESTS_SUPPORT_DESCRIPTORS_H_
#define TICKWALK_TESTS_SUPPORT_DESCRIPTORS_H_

#include <filesystem>
#include <iterator>

namespace tickwalk::test {

inline long CountDescriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"),
                       {});
}

}  // namespace tickwalk::test

#endif  // TICKWALK_TESTS_SUPPORT_DESCRIPTORS_H_
