// The page's data: gzipped blocks in the document, unpacked when they are first needed.

const KEPT_BLOCKS = 8;
const blocks = new Map();

async function unpack(name) {
  const packed = atob(document.getElementById(name).textContent);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = packed.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return JSON.parse(await new Response(stream).text());
}

function block(name) {
  if (!blocks.has(name)) blocks.set(name, unpack(name));
  const found = blocks.get(name);
  if (blocks.size > KEPT_BLOCKS) blocks.delete(blocks.keys().next().value);
  return found;
}

const report = await unpack("index");
const planOf = (building) => block(`plan-${report.plans[building]}`);
