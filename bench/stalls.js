// Loaded into the command. As it exits, it says for how long at most no timer was served.
let [last, longest] = [performance.now(), 0];

function tick() {
  const now = performance.now();
  [last, longest] = [now, Math.max(longest, now - last)];
}

setInterval(tick, 10).unref();
process.on('exit', () => {
  tick();
  process.stderr.write(`longest stall: ${longest / 1000}\n`);
});
