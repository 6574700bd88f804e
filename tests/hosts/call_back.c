// A library to load later.
int CallBack(void (*callback)(void*)) {
  volatile char bytes[100];
  bytes[0] = 1;
  callback(__builtin_return_address(0));
  return bytes[0];
}
