<?php
// Work whose stacks are known. Usage: work.php CASE [SECONDS]
declare(strict_types=1);
define('SECONDS', (float)($argv[2] ?? $_GET['seconds'] ?? 0.15));

function cpu_time(): float {
    $usage = getrusage();
    return $usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec'] + ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) / 1e6;
}

function spin(float $time): void {
    for ($end = cpu_time() + $time, $sum = 1; cpu_time() < $end;) {
        for ($i = 0; $i < 200000; ++$i) $sum = ($sum * 3 + $i) % 1000;
    }
}

function ten(): void { spin(SECONDS * 0.1 / 9); }
function thirty(): void { spin(SECONDS * 0.3 / 9); }
function sixty(): void { spin(SECONDS * 0.6 / 9); }

function split(): void {
    $times = ['ten' => 0, 'thirty' => 0, 'sixty' => 0];
    for ($round = 0; $round < 9; ++$round) {
        foreach (array_keys($times) as $name) {
            $start = cpu_time();
            $name();
            $times[$name] += cpu_time() - $start;
        }
    }
    foreach ($times as $name => $time) echo $name, ' ', 100 * $time / array_sum($times), "\n";
}

function await_go(): void {
    for (touch('ready'); !file_exists('go');) usleep(10000);
}
function running(): void {
    await_go();
    split();
}

function probe(): void {
    echo implode(' ', array_column(debug_backtrace(), 'line')), "\n";
    usleep(40000);
}

function recurse(int $depth): void {
    if ($depth == 0) probe();
    elseif ($depth % 2 == 0) recurse($depth - 1);
    else recurse($depth - 1);
}

function produce(): Generator {
    yield 1;
    probe();
}

class Lazy {
    public function __get(string $name): int {
        probe();
        return 0;
    }
}

function probes(): void {
    recurse(40);
    array_map(function (): void {
        probe();
    }, [1]);
    (new Lazy())->missing;
    try {
        throw new Exception();
    } catch (Exception) {
        probe();
    }
    iterator_to_array(produce());
    eval("\n\nprobe();");
    if (!class_exists('Fiber')) return;
    $fiber = new Fiber(function (): void {
        Fiber::suspend();
        probe();
    });
    $fiber->start();
    $fiber->resume();
}

function callback(): void {
    $items = [1, 2];
    usort($items, function (): int {
        spin(SECONDS);
        return 0;
    });
}

/** @return list<string> */
function keeps_lists(): array {
    for ($kept = []; count($kept) < 400;) $kept[] = str_repeat('x', 100000);
    return $kept;
}
function allocates(): void {
    $kept = keeps_lists();
    pcntl_alarm(1);
    sleep(count($kept));
}

// Makes code at the addresses of the last, whose names must agree with each other.
function churn_once(int $serial): void {
    eval(str_replace('_N', sprintf('_%02d', $serial % 50), '
        $caller_N = new class {
            function callee_N() { for ($i = 0; $i < 3000; ++$i) yield [$i]; throw new Exception(); }
            function caller_N() { try { foreach ($this->callee_N() as $_); } catch (Exception) {} }
        };
        array_map(fn() => $caller_N->caller_N(), [1]);'));
}
function churn(): void {
    ini_set('memory_limit', '-1');
    for ($end = cpu_time() + SECONDS, $serial = 0; cpu_time() < $end;) churn_once(++$serial);
    echo "done\n";
}

($argv[1] ?? 'split')();
