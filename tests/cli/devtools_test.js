// Loads a .cpuprofile in the engine of Chrome's developer tools, as their
// Performance panel does. The arguments are the file and its total in ms.
'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');

(async () => {
  // The engine expects a browser.
  globalThis.DOMRect ??= class {};
  const Trace = await import(require.resolve('@paulirish/trace_engine/models/trace/trace.js'));
  const profile = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));
  const trace = Trace.Helpers.SamplesIntegrator.SamplesIntegrator.createFakeTraceFromCpuProfile(profile, 1);
  const {Meta, Samples} = Trace.Handlers.ModelHandlers;
  const model = new Trace.TraceModel.Model({Meta, Samples});
  await model.parse(trace.traceEvents, {metadata: trace.metadata});
  const {data} = model.parsedTrace();
  const difference = data.Meta.traceBounds.range / 1000 - Number(process.argv[3]);
  assert.ok(Math.abs(difference) < 2, `the time range is off by ${difference} ms`);
  const calls = [...data.Samples.profilesInProcess.values()].flatMap(threads => [...threads.values()])
    .flatMap(thread => thread.profileCalls);
  assert.ok(calls.some(call => call.callFrame.functionName === 'sqlite3VdbeExec' && call.dur > 0));
})();
