#ifndef TICKWALK_CLI_TERMINAL_H_
#define TICKWALK_CLI_TERMINAL_H_

#include <unistd.h>

#include <atomic>
#include <iostream>

#include "views/console.h"

namespace tickwalk::internal {

class Terminal final : public Console {
 public:
  bool Print(const std::string& text) override {
    ShowStep("");
    return static_cast<bool>(std::cout << text << std::flush);
  }
  void Note(const std::string& text) override {
    ShowStep("");
    std::cerr << text;
  }
  void ShowStep(const std::string& step) override {
    if (shows_step_) std::cerr << "\r\x1b[K";
    const bool shows_step = !step.empty() && isatty(STDERR_FILENO) != 0;
    if (shows_step) std::cerr << step << "...";
    shows_step_ = shows_step;
  }

 private:
  std::atomic<bool> shows_step_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_CLI_TERMINAL_H_
