// The JSON endpoint, which is the parent of this file's own address.
const endpoint = new URL('.', import.meta.url).href.replace(/\/$/, '');

/** An answer other than 200. Its message is for the operator. */
export class Refusal extends Error {
  constructor(status, body) {
    super(body.detail ?? explain(status));
    this.status = status;
    this.code = body.code;
  }
}

function explain(status) {
  // A redirect to the sign-in page has the status 0.
  if (status === 0 || status === 401) {
    return 'You are no longer signed in. Reload the page to sign in again.';
  }
  return status === 403
    ? 'The application has refused the request. Reload the page, and sign in as an operator.'
    : `The application has answered with the status ${status}. Its log says why.`;
}

async function send(path, options) {
  const headers = { Accept: 'application/json', ...options.headers };
  const response = await fetch(endpoint + path, { ...options, headers, cache: 'no-store', redirect: 'manual' })
    .catch(() => {
      throw new Error('The application does not answer. If you have sent a change, refresh to see whether it was made.');
    });
  if (response.ok) {
    return response.json();
  }
  throw new Refusal(response.status, await response.json().catch(() => ({})));
}

export function read(path, signal) {
  return send(path, { signal });
}

export function session(signal) {
  return read('/session', signal);
}

export async function change(id, body) {
  const { csrfHeader, csrfToken } = await session();
  const post = (token) => send(`/${id}`, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', ...(csrfHeader && { [csrfHeader]: token }) },
    body: JSON.stringify(body),
  });
  // Spring Security's set-up for single-page applications wants its cookie's value in the header, and not the masked token.
  const cookie = document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/)?.[1];
  return post(csrfToken).catch((failure) => {
    if (failure.status === 403 && !failure.code && cookie) {
      return post(cookie);
    }
    throw failure;
  });
}
