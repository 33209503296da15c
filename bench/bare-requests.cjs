// The floor of a command: sends the API requests that it is given, such as `/tags` or `DELETE /tags/1`, on one
// connection. It follows cursors, checks nothing but the status, and prints nothing.
const http = require('node:http');

const { N8N_URL, N8N_API_KEY } = process.env;
const headers = { 'x-n8n-api-key': N8N_API_KEY };

const send = (method, path) =>
  new Promise((resolve, reject) => {
    const read = async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      if (response.statusCode < 300) resolve(JSON.parse(text || '{}'));
      else reject(new Error(`${method} ${path}: ${response.statusCode} ${text}`));
    };
    http.request(`${N8N_URL}/api/v1${path}`, { method, headers }, read).end();
  });

async function main() {
  for (const request of process.argv.slice(2)) {
    const [path, method = 'GET'] = request.split(' ').reverse();
    let cursor;
    do {
      const next = cursor ? `&cursor=${encodeURIComponent(cursor)}` : '';
      cursor = (await send(method, path + next)).nextCursor;
    } while (cursor && path.includes('limit=250'));
  }
}

main();
