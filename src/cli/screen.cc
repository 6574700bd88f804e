#include "cli/screen.h"

#include <curses.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <clocale>

namespace tickwalk::internal {

Screen::Screen() {
  std::setlocale(LC_CTYPE, "");
  terminal_ = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");
  keyboard_ =
      std::fopen(isatty(STDIN_FILENO) != 0 ? "/dev/tty" : "/dev/null", "re");
  kept_output_ = std::tmpfile();
  if (terminal_ == nullptr || keyboard_ == nullptr || kept_output_ == nullptr)
    return;
  fcntl(fileno(kept_output_), F_SETFD, FD_CLOEXEC);
  screen_ = newterm(nullptr, terminal_, keyboard_);
  if (screen_ == nullptr) return;
  cbreak();
  noecho();
  nodelay(stdscr, true);
  keypad(stdscr, true);
  set_escdelay(25);
  curs_set(0);
  const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (nothing < 0) return;
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (isatty(stream) == 0) continue;
    streams_[stream] = fcntl(stream, F_DUPFD_CLOEXEC, 3);
    dup2(stream == STDIN_FILENO ? nothing : fileno(kept_output_), stream);
  }
  close(nothing);
}

Screen::~Screen() {
  if (screen_ != nullptr) {
    endwin();
    delscreen(static_cast<SCREEN*>(screen_));
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      if (streams_[stream] >= 0 && dup2(streams_[stream], stream) >= 0)
        close(streams_[stream]);
    }
    char bytes[4096];
    const bool is_at_start = std::fseek(kept_output_, 0, SEEK_SET) == 0;
    for (size_t count = sizeof bytes; is_at_start && count == sizeof bytes;) {
      count = std::fread(bytes, 1, sizeof bytes, kept_output_);
      std::fwrite(bytes, 1, count, terminal_);
    }
  }
  for (FILE* file : {terminal_, keyboard_, kept_output_}) {
    if (file != nullptr) std::fclose(file);
  }
}

// It asks the terminal, since SIGWINCH is passed on to the recorded program.
bool Screen::FollowSize() {
  winsize size = {};
  return ioctl(fileno(terminal_), TIOCGWINSZ, &size) == 0 && size.ws_row > 0 &&
         size.ws_col > 0 && is_term_resized(size.ws_row, size.ws_col) &&
         resizeterm(size.ws_row, size.ws_col) == OK;
}

size_t Screen::height() const {
  return is_open() ? static_cast<size_t>(LINES) : 0;
}

// A long line runs into the next, which then replaces that part.
void Screen::Draw(const std::vector<std::string>& lines,
                  const std::string& last_line) {
  if (!is_open()) return;
  for (int row = 0; row < LINES; ++row) {
    const auto index = static_cast<size_t>(row);
    wmove(stdscr, row, 0);
    wclrtobot(stdscr);
    wattrset(stdscr, row + 1 == LINES ? A_REVERSE : A_NORMAL);
    waddstr(stdscr, row + 1 == LINES       ? last_line.c_str()
                    : index < lines.size() ? lines[index].c_str()
                                           : "");
  }
  wrefresh(stdscr);
}

std::optional<int> Screen::TakeKey() {
  for (int key = 0; is_open() && (key = wgetch(stdscr)) != ERR;) {
    if (key == '\b' || key == KEY_BACKSPACE) return kErase;
    if (key == KEY_ENTER || key < KEY_MIN)
      return key == KEY_ENTER ? kEnter : key;
  }
  return std::nullopt;
}

}  // namespace tickwalk::internal
