#ifndef TICKWALK_VIEWS_CONSOLE_H_
#define TICKWALK_VIEWS_CONSOLE_H_

#include <string>

namespace tickwalk::internal {

// How the command's work reaches its user. Thread-safe.
class Console {
 public:
  // The result that was asked for. False if it cannot be written.
  virtual bool Print(const std::string& text) = 0;
  // Text beside the result, as it stands.
  virtual void Note(const std::string& text) = 0;
  // A slow step that is under way. An empty one means that it is over.
  virtual void ShowStep(const std::string& step) = 0;

  void Say(const std::string& message) { Note("tickwalk: " + message + "\n"); }

 protected:
  ~Console() = default;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_CONSOLE_H_
