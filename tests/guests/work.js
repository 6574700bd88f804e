// Workloads for check_node.sh. Usage: node work.js NAME [SECONDS]
'use strict';
const childProcess = require('child_process');
const fs = require('fs');
const vm = require('vm');
const {Worker, isMainThread} = require('worker_threads');
const zlib = require('zlib');

function spin(count) {
  let x = 1;
  for (let i = 0; i < count; ++i) x = x << 5 ^ x >> 7 ^ i;
  return x;
}

let sink = 0;

function repeatFor(seconds, step) {
  for (const end = Date.now() + 1000 * seconds; Date.now() < end;) step();
}

function ten() { sink ^= spin(10000); }
function thirty() { sink ^= spin(30000); }
function sixty() { sink ^= spin(60000); }

function cpuTime() {
  const {user, system} = process.cpuUsage();
  return (user + system) / 1e6;
}

// Prints the shares that it measures. The optimisers inline all three.
function split(seconds) {
  const times = {ten: 0, thirty: 0, sixty: 0};
  const end = cpuTime() + seconds;
  for (let calls = 10; cpuTime() < end; calls = Math.min(2 * calls, 2000)) {
    const first = cpuTime();
    for (let i = 0; i < calls; ++i) ten();
    const second = cpuTime();
    for (let i = 0; i < calls; ++i) thirty();
    const third = cpuTime();
    for (let i = 0; i < calls; ++i) sixty();
    times.ten += second - first;
    times.thirty += third - second;
    times.sixty += cpuTime() - third;
  }
  for (const [name, time] of Object.entries(times)) console.log(name, 100 * time / (times.ten + times.thirty + times.sixty));
}

const burn = () => { for (let i = 0; i < 1000; ++i) sink ^= spin(100000); };

function compress() {
  const text = fs.readFileSync(__filename, 'utf8').repeat(40);
  for (let i = 0; i < 100; ++i) zlib.deflateSync(text);
}
function compare(a, b) { return (sink ^= spin(3000)) * 0 + a - b; }
function sortInBuiltin() { Array.from({length: 2000}, (_, i) => i * 7919 % 2003).sort(compare); }
function* produce() { yield burn(); }
function consume() { return [...produce()]; }
async function afterAwait() { await null; burn(); }
class Größe { 𠮷() { burn(); } }
function match() { for (let i = 0; i < 20; ++i) /^(a|ab)*c/.test('ab'.repeat(200000)); }
function recurse(depth) { return depth === 0 ? burn() : recurse(depth - 1) + 1; }
function inWorker() { burn(); }
function inChild() { burn(); }

function mixed() {
  compress();
  sortInBuiltin();
  consume();
  afterAwait();
  new Größe().𠮷();
  match();
  recurse(100);
  new Worker(__filename);
  childProcess.execFileSync(process.execPath, [__filename, 'child']);
}

// Prints the line of the loop that takes the time.
function lines() {
  let x = 1;
  for (let i = 0; i < 100; ++i) x ^= i;
  for (let i = 0; i < 3e8; ++i) x = x << 5 ^ x >> 7 ^ i;  // The hot line.
  sink ^= x;
  console.log(1 + fs.readFileSync(__filename, 'utf8').split('\n').findIndex(line => line.endsWith('hot line.')));
}

function sleeps() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600); }

// Makes functions, has them optimised, deoptimised and thrown out of, and drops them.
// Each has the number of its file and of its caller.
let made = 0;
function churnOnce() {
  const n = 10 + made++ % 90;
  const caller = vm.runInThisContext(`(() => {  // ${made}
    function callee_${n}(x, fails) {
      const garbage = [];
      for (let i = 0; i < 40; ++i) garbage.push({value: x + i});
      if (fails) throw new RangeError('on purpose');
      return garbage;
    }
    return function caller_${n}(x, count) {
      const kept = [];
      for (let i = 0; i < count; ++i) {
        try { kept[i % 500] = callee_${n}(x, i % 1000 === 999); } catch { kept.length = 0; }
      }
    };
  })()`, {filename: `made_${n}.js`});
  for (const x of [1, 0.5, 'text']) caller(x, 5000);
}

const seconds = Number(process.argv[3]);
const workloads = {
  shares: () => split(seconds),
  running() {
    fs.writeFileSync('ready', '');
    while (!fs.existsSync('go')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    split(seconds);
  },
  churn() {
    repeatFor(seconds, churnOnce);
    console.log('done');
  },
  child: inChild,
  mixed,
  lines,
  sleeps,
};
isMainThread ? workloads[process.argv[2]]() : inWorker();
