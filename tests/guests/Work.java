// Workloads for check_java.sh. Usage: java Work NAME [SECONDS]
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.Deflater;

public final class Work {
  private static int sink;

  private interface Step {
    void run() throws Exception;
  }

  private static void repeatFor(double seconds, Step step) throws Exception {
    for (long end = System.nanoTime() + (long) (1e9 * seconds); System.nanoTime() < end; ) step.run();
  }

  static int spin(int count) {
    int x = 1;
    for (int i = 0; i < count; ++i) x = (x * 1103515245 + i) ^ x >>> 7;
    return x;
  }

  static void ten() { sink ^= spin(10000); }
  static void thirty() { sink ^= spin(30000); }
  static void sixty() { sink ^= spin(60000); }

  // Prints the shares that it measures. The compilers inline `spin`.
  static void split(double seconds) {
    ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    double ten = 0, thirty = 0, sixty = 0;
    for (int calls = 10; ten + thirty + sixty < 1e9 * seconds; calls = Math.min(2 * calls, 2000)) {
      long first = clock.getCurrentThreadCpuTime();
      for (int i = 0; i < calls; ++i) ten();
      long second = clock.getCurrentThreadCpuTime();
      for (int i = 0; i < calls; ++i) thirty();
      long third = clock.getCurrentThreadCpuTime();
      for (int i = 0; i < calls; ++i) sixty();
      ten += second - first;
      thirty += third - second;
      sixty += clock.getCurrentThreadCpuTime() - third;
    }
    double percent = (ten + thirty + sixty) / 100;
    System.out.println("ten " + ten / percent + "\nthirty " + thirty / percent + "\nsixty " + sixty / percent);
  }

  // Straight code with no safepoint. Only the compiler's notes tell it from its caller.
  static long divide(long x) { return x / (x & 1023 | 3) / (x & 255 | 5) / (x & 63 | 7) + 0x123456789abcdL; }
  static void straight() {
    long x = sink;
    for (int i = 0; i < 100000; ++i) x = divide(x);  // The hot line.
    sink ^= (int) x;
  }

  static void burn() { for (int i = 0; i < 600; ++i) sink ^= spin(100000); }

  static void compress() throws Exception {
    byte[] text = Files.readString(Path.of("Work.java")).repeat(40).getBytes();
    for (int i = 0; i < 100; ++i) {
      Deflater deflater = new Deflater();
      deflater.setInput(text);
      deflater.finish();
      deflater.deflate(new byte[text.length]);
      deflater.end();
    }
  }

  static native void callBack();
  static void calledBack() { burn(); }
  static void copy() {
    long[] words = new long[1 << 18];
    for (int i = 0; i < 2000; ++i) System.arraycopy(words, 1, words, 0, words.length - 1);
  }
  static void trace() { for (int i = 0; i < 100000; ++i) sink ^= new Error().hashCode(); }
  static void 𠮷ß() { burn(); }
  static int recurse(int depth) {
    if (depth == 0) burn();
    return depth == 0 ? 0 : recurse(depth - 1) + 1;
  }
  static void inThread() { burn(); }

  static void mixed() throws Exception {
    compress();
    System.load(Path.of("libjava_library.so").toAbsolutePath().toString());
    callBack();
    copy();
    trace();
    𠮷ß();
    recurse(100);
    new Thread(Work::inThread).start();
  }

  static void sleeps() throws InterruptedException { Thread.sleep(600); }

  static final Object monitor = new Object();
  static void keeps() throws InterruptedException {
    synchronized (monitor) {
      Thread.sleep(150);
      for (long end = System.nanoTime() + 150_000_000; System.nanoTime() < end;) sink ^= spin(1000);
    }
  }
  static void wants() {
    LockSupport.parkNanos(30_000_000);
    synchronized (monitor) { ++sink; }
  }
  // The first time, the monitor is made while the lock is held.
  static void contends() throws InterruptedException {
    for (int i = 0; i < 2; ++i) {
      Thread other = new Thread(Work::wants);
      other.start();
      keeps();
      other.join();
    }
  }

  // Loads a class, has it compiled, deoptimised and thrown out of, and drops it.
  // check_java.sh makes them. Each has the number of its file and of its caller.
  private static int made;
  static void churnOnce() throws Exception {
    int n = 10 + made++ % 20;
    try (URLClassLoader loader = new URLClassLoader(new URL[] {Path.of("made").toUri().toURL()})) {
      Method caller = loader.loadClass("made_" + n).getMethod("caller_" + n, Object.class, int.class);
      for (Object x : List.of(1, "text", new ArrayList<Integer>())) caller.invoke(null, x, 20000);
    }
    if (made % 10 == 0) System.gc();
  }

  static void steady() { for (int i = 0; i < 200; ++i) sink ^= spin(60000); }
  static void napping() {
    for (int i = 0; i < 20; ++i) {
      LockSupport.parkNanos(500_000);
      sink ^= spin(50000);
    }
  }

  // Prints each one's milliseconds of CPU time.
  static void naps(double seconds) {
    ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    double steady = 0, napping = 0;
    while (steady + napping < 1e9 * seconds / 2) {
      long first = clock.getCurrentThreadCpuTime();
      steady();
      long second = clock.getCurrentThreadCpuTime();
      napping();
      steady += second - first;
      napping += clock.getCurrentThreadCpuTime() - second;
    }
    System.out.println("steady " + steady / 1e6 + "\nnapping " + napping / 1e6);
  }

  public static void main(String[] arguments) throws Exception {
    double seconds = arguments.length > 1 ? Double.parseDouble(arguments[1]) : 0;
    switch (arguments[0]) {
      case "shares" -> split(seconds);
      case "straight" -> repeatFor(seconds, Work::straight);
      case "naps" -> naps(seconds);
      case "mixed" -> mixed();
      case "sleeps" -> sleeps();
      case "contends" -> contends();
      case "running" -> {
        Files.createFile(Path.of("ready"));
        while (!Files.exists(Path.of("go"))) Thread.sleep(10);
        split(seconds);
      }
      case "churn" -> {
        repeatFor(seconds, Work::churnOnce);
        System.out.println("done");
      }
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }
}
