// A thread waits for a mutex. In musl's, no field is where glibc's has its
// owner.
#include <pthread.h>
#include <unistd.h>

pthread_mutex_t musl_lock = PTHREAD_MUTEX_INITIALIZER;

static void* Want(void* unused) {
  pthread_mutex_lock(&musl_lock);
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_mutex_lock(&musl_lock);
  pthread_create(&thread, NULL, Want, NULL);
  return usleep(300000);
}
