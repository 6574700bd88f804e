// windows.h, and helpers for it.
#ifndef TICKWALK_PLATFORM_WINDOWS_WIN32_H_
#define TICKWALK_PLATFORM_WINDOWS_WIN32_H_

#include <windows.h>

#include <memory>
#include <string>
#include <string_view>
#include <system_error>

namespace tickwalk::internal {

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using UniqueHandle = std::unique_ptr<void, HandleCloser>;

// Puts the thread's last error back as it was.
class LastErrorSaver {
 public:
  LastErrorSaver() = default;
  ~LastErrorSaver() { SetLastError(saved_); }
  LastErrorSaver(const LastErrorSaver&) = delete;
  LastErrorSaver& operator=(const LastErrorSaver&) = delete;

 private:
  DWORD saved_ = GetLastError();
};

// A function that older versions of Windows, or of its headers, lack. May be
// null.
template <typename Function>
Function* FindSystemFunction(const wchar_t* library, const char* name) {
  return reinterpret_cast<Function*>(
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(library), name)));
}

inline std::string ToUtf8(std::wstring_view text) {
  std::string bytes(3 * text.size(), '\0');
  bytes.resize(static_cast<size_t>(WideCharToMultiByte(
      CP_UTF8, 0, text.data(), static_cast<int>(text.size()), bytes.data(),
      static_cast<int>(bytes.size()), nullptr, nullptr)));
  return bytes;
}

inline std::wstring ToUtf16(std::string_view bytes) {
  std::wstring text(bytes.size(), L'\0');
  text.resize(static_cast<size_t>(MultiByteToWideChar(
      CP_UTF8, 0, bytes.data(), static_cast<int>(bytes.size()), text.data(),
      static_cast<int>(text.size()))));
  return text;
}

// Null unless the thread is alive and of this process.
inline UniqueHandle OpenOwnThread(uint64_t id, DWORD access) {
  UniqueHandle thread(
      OpenThread(access | THREAD_QUERY_INFORMATION | SYNCHRONIZE, FALSE,
                 static_cast<DWORD>(id)));
  const bool is_live =
      thread && GetProcessIdOfThread(thread.get()) == GetCurrentProcessId() &&
      WaitForSingleObject(thread.get(), 0) == WAIT_TIMEOUT;
  return is_live ? std::move(thread) : nullptr;
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_WINDOWS_WIN32_H_
