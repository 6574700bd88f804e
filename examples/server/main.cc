// A small HTTP server that leaves tickwalk on. Each request is a span, with its
// route as a label. It saves a profile every minute, can push those to
// Pyroscope, and serves profiles to pprof:
//
//   server PROFILE_FOLDER [SECONDS_BETWEEN_PROFILES [PUSH_URL]]
//   go tool pprof http://127.0.0.1:PORT/debug/pprof/profile?seconds=5
//   go tool pprof http://127.0.0.1:PORT/debug/pprof/heap
//
// It prints its address. That is on loopback, since a profile tells much about
// a program.
#include <httplib.h>
#include <tickwalk/tickwalk.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <ctime>
#include <iostream>
#include <map>
#include <random>
#include <thread>

namespace {

using namespace std::chrono_literals;

std::string SortNumbers() {
  std::vector<uint64_t> numbers(40'000);
  std::generate(numbers.begin(), numbers.end(),
                std::minstd_rand(std::random_device()()));
  std::sort(numbers.begin(), numbers.end());
  return std::to_string(numbers[numbers.size() / 2]);
}

std::string CountWords() {
  std::map<std::string, int> counts;
  for (int i = 0; i < 8'000; ++i)
    ++counts["word" + std::to_string(i * 7919 % 1009)];
  return std::to_string(counts.size());
}

int64_t ThreadNanoseconds() {
  timespec time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

// `used` gets the route's CPU time, to check the profiles against.
void AddRoute(httplib::Server& server, const std::string& route,
              std::string (*answer)(), std::atomic<int64_t>& used) {
  server.Get(route, [=, &used](const httplib::Request& request,
                               httplib::Response& response) {
    const tickwalk::ScopedLabel label("route", route);
    const tickwalk::ScopedSpan span("request",
                                    request.get_header_value("X-Request-Id"));
    const int64_t start = ThreadNanoseconds();
    response.set_content(answer(), "text/plain");
    used += ThreadNanoseconds() - start;
  });
}

void SendProfile(tickwalk::Status status, const tickwalk::Profile& profile,
                 httplib::Response& response) {
  std::string pprof;
  if (status.ok()) status = profile.Serialize(tickwalk::Format::kPprof, &pprof);
  if (status.ok())
    return response.set_content(pprof, "application/octet-stream");
  response.status = 500;
  response.set_content(status.message() + "\n", "text/plain");
}

void ServeProfile(const httplib::Request& request,
                  httplib::Response& response) {
  const long seconds =
      request.has_param("seconds")
          ? std::strtol(request.get_param_value("seconds").c_str(), nullptr, 10)
          : 30;
  if (seconds < 1 || seconds > 300) {
    response.status = 400;
    return response.set_content("seconds must be 1 to 300\n", "text/plain");
  }
  tickwalk::Profiler profiler;
  const tickwalk::Status status = profiler.Start();
  if (status.ok()) std::this_thread::sleep_for(std::chrono::seconds(seconds));
  SendProfile(status, profiler.Stop(), response);
}

// All that is live, and what was allocated since the last such request.
void ServeHeap(tickwalk::Profiler& heap, httplib::Response& response) {
  tickwalk::Profile profile = heap.Flush();
  const tickwalk::Status status = profile.WithValue("inuse_space", &profile);
  SendProfile(status, profile, response);
}

int Finish(const tickwalk::Status& status) {
  if (!status.ok()) std::cerr << "server: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) {
    std::cerr << "Usage: server PROFILE_FOLDER [SECONDS_BETWEEN_PROFILES "
                 "[PUSH_URL]]\n";
    return 2;
  }
  // Every thread blocks these two, so that the main one can wait for them.
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGINT);
  sigaddset(&stops, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);

  tickwalk::ContinuousOptions options;
  options.folder = argv[1];
  if (argc > 2)
    options.interval = std::chrono::seconds(std::strtol(argv[2], nullptr, 10));
  options.profiler.tags = {{"service_name", "example-server"}};
  tickwalk::Pusher pusher;
  if (argc > 3) {
    if (const tickwalk::Status status = pusher.Start(
            {.url = argv[3], .unsent_folder = options.folder / "unsent"});
        !status.ok())
      return Finish(status);
    options.callback = [&pusher](const tickwalk::Profile& profile) {
      Finish(pusher.Push(profile));
    };
  }
  tickwalk::ContinuousProfiler always_on;
  if (const tickwalk::Status status = always_on.Start(options); !status.ok())
    return Finish(status);

  tickwalk::Profiler heap({.rate_hz = 1, .heap = true});
  if (const tickwalk::Status status = heap.Start(); !status.ok())
    return Finish(status);

  httplib::Server server;
  std::atomic<int64_t> sorting{0};
  std::atomic<int64_t> counting{0};
  AddRoute(server, "/sort", SortNumbers, sorting);
  AddRoute(server, "/words", CountWords, counting);
  server.Get("/debug/pprof/profile", ServeProfile);
  server.Get("/debug/pprof/heap",
             [&heap](const httplib::Request&, httplib::Response& response) {
               ServeHeap(heap, response);
             });
  server.set_tcp_nodelay(true);
  const int port = server.bind_to_any_port("127.0.0.1");
  if (port < 0)
    return Finish(
        {tickwalk::StatusCode::kIoError, "cannot listen on 127.0.0.1"});
  std::thread listener([&] { server.listen_after_bind(); });
  while (!server.is_running()) std::this_thread::sleep_for(1ms);
  std::cout << "http://127.0.0.1:" << port << '\n' << std::flush;

  int signal = 0;
  sigwait(&stops, &signal);
  server.stop();
  listener.join();
  std::cout << "/sort " << sorting << " ns\n/words " << counting << " ns\n";
  const int status = Finish(always_on.Stop());
  Finish(pusher.Stop());
  return status;
} catch (const std::exception& error) {
  std::cerr << "server: " << error.what() << '\n';
  return 1;
}
