// Requests to the server, which does all the mathematics and sends HTML that it has escaped.

/** A refusal. `place` is formula text in three parts, of which the second is at fault. */
export class Problem extends Error {
  constructor({ error, place }) {
    super(error);
    this.place = place;
  }
}

export async function send(address, options) {
  const response = await fetch(address, options);
  if (!response.ok) throw new Problem(await response.json());
  return response;
}

export async function post(address, body) {
  return (await send(address, { method: "POST", body })).json();
}

/** The events of a response that holds one JSON object a line. */
export async function* events(address, body, signal) {
  const response = await send(address, { method: "POST", body, signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (pending + chunk.value).split("\n");
    pending = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.error) throw new Problem(event);
      yield event;
    }
  }
}

export function fields(...forms) {
  return new URLSearchParams(forms.flatMap((form) => [...new FormData(form)]));
}
