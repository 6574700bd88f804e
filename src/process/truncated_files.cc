#include "process/truncated_files.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "base/address.h"
#include "platform/posix/errno_saver.h"
#include "symbols/elf/file_content.h"

namespace tickwalk::internal {

void SurviveTruncatedFiles() {
  static const auto page_size = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int signal, siginfo_t* fault, void*) {
    const ErrnoSaver errno_saver;
    if (fault->si_code == BUS_ADRERR &&
        mmap(ToPointer(AlignDown(ToAddress(fault->si_addr), page_size)),
             page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) != MAP_FAILED)
      return;
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  };
  if (sigaction(SIGBUS, &action, nullptr) == 0) FileContent::AllowMapping();
}

}  // namespace tickwalk::internal
