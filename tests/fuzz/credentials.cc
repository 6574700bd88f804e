#include "push/credentials.h"

#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

void tickwalk::internal::Fuzz(std::string_view bytes) {
  static const int file = memfd_create("credentials", 0);
  Check(ftruncate(file, 0) == 0 &&
        pwrite(file, bytes.data(), bytes.size(), 0) >= 0);
  Credentials read;
  const Status status =
      ReadCredentials("/proc/self/fd/" + std::to_string(file), &read);
  // No value may reach a message, or start another header.
  Check(status.message().find("hunter2") == std::string::npos);
  Check(!status.ok() || (read.token + read.user + read.password + read.tenant)
                                .find_first_of("\r\n") == std::string::npos);
}
