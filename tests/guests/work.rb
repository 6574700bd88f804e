# Work whose stacks are known. Usage: work.rb CASE [SECONDS]
SECONDS = (ARGV[1] || 0.15).to_f

def cpu_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

def count_up
  i = 0
  i += 1 while i < 20_000
end

def spin(time)
  finish = cpu_time + time
  10.times { count_up } while cpu_time < finish
end

def ten = spin(SECONDS * 0.1 / 9)
def thirty = spin(SECONDS * 0.3 / 9)
def sixty = spin(SECONDS * 0.6 / 9)

def split
  times = {ten: 0, thirty: 0, sixty: 0}
  (times.keys * 9).each do |name|
    start = cpu_time
    send(name)
    times[name] += cpu_time - start
  end
  times.each { |name, time| puts "#{name} #{100 * time / times.values.sum}" }
end

def await_go
  File.write("ready", "")
  sleep 0.01 until File.exist?("go")
end

def running
  await_go
  split
end

def probe
  places = caller_locations.select { |place| place.path.end_with?("work.rb") }
  # From 3.4 Ruby leaves out the frame around a rescue clause.
  puts places.reject.with_index { |_, i| i > 0 && places[i - 1].label.start_with?("rescue") }.map(&:lineno).join(" ")
  sleep 0.04
end

def recurse(depth)
  if depth == 0 then probe
  elsif depth.even? then recurse(depth - 1)
  else recurse(depth - 1)
  end
end

def probes
  recurse(40)
  [1, 2].sort do
    probe
    0
  end
  begin
    raise "expected"
  rescue
    probe
  end
  Thread.new do
    recurse(1)
  end.join
  fiber = Fiber.new do
    Fiber.yield
    recurse(2)
  end
  2.times { fiber.resume }
  eval("x = 0\n" + "x = [x]\n" * 300 + "probe", binding, "work.rb", 1000)
end

def callback = [1, 2].sort { spin(SECONDS) || 0 }

def keeps_lists = Array.new(400) { "x" * 100_000 }
def allocates = exit!(keeps_lists.size - 400)

def keeps_the_lock = spin(0.6)
def takes_turns = 4.times { sleep 0.001 }
def contends = [Thread.new { takes_turns }, Thread.new { keeps_the_lock }].each(&:join)

# Makes code at the addresses of the last, whose names must agree with each other.
def churn_once(serial)
  name = format("%02d", serial % 50)
  Class.new.tap { |made| made.class_eval(<<~CODE, "made_#{name}.rb") }.new.send("caller_#{name}")
    def callee_#{name} = 1000.times { [_1] } && raise
    def caller_#{name} = (callee_#{name} rescue nil)
  CODE
end

def churn
  finish = Time.now + SECONDS
  Array.new(2) do
    Thread.new do
      serial = 0
      Fiber.new { 20.times { churn_once(serial += 1) } }.resume while Time.now < finish
    end
  end.each(&:join)
  puts "done"
end

send(ARGV[0])
