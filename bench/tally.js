// Loaded into the served emulator. Each message from the benchmark gets the answers given since the last one.
import { subscribe } from 'node:diagnostics_channel';

const answers = [];

subscribe('http.server.response.finish', ({ request, response }) => {
  answers.push({
    method: request.method,
    path: request.url.split('?')[0],
    status: response.statusCode,
    at: Date.now(),
  });
});
process.on('message', () => process.send(answers.splice(0)));
process.on('disconnect', () => process.exit());
