// Native code between two of Work.java's methods.
#include <jni.h>

JNIEXPORT void JNICALL Java_Work_callBack(JNIEnv* env, jclass work) {
  jmethodID method = (*env)->GetStaticMethodID(env, work, "calledBack", "()V");
  (*env)->CallStaticVoidMethod(env, work, method);
  (*env)->ExceptionCheck(env);  // It also keeps the call from being a jump.
}
